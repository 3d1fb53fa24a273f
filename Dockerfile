# Any image with Node 24, npm and a shell will do.
ARG BASE=docker.io/library/node:24-bookworm-slim

# The bundle is plain JavaScript, so no step runs on the target platform, and none needs emulation.
FROM --platform=$BUILDPLATFORM $BASE AS build
WORKDIR /source
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --include=dev
COPY . .
RUN npm run bundle -- /bundle

# Without the flag, buildah 1.28 keeps the platform of the stage before.
FROM --platform=$TARGETPLATFORM $BASE
COPY --from=build /bundle /app
# A number, so that Kubernetes can check runAsNonRoot.
USER 65532:65532
EXPOSE 8080 8081
ENTRYPOINT ["node", "/app/shiftboss.js"]
CMD ["run"]
