# The bundle is plain JavaScript, so one build serves every platform.
FROM --platform=$BUILDPLATFORM node:24-bookworm-slim AS build
WORKDIR /source
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm run bundle -- /bundle

FROM node:24-bookworm-slim
COPY --from=build /bundle /app
# A number, so that Kubernetes can check runAsNonRoot.
USER 65532:65532
EXPOSE 8080 8081
ENTRYPOINT ["node", "/app/shiftboss.js"]
CMD ["run"]
