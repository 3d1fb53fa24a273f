# Argo CD's resource actions for temporal.io/WorkerDeployment. docs/guides/gitops.md says how to install them. Each writes the
# command annotation, which is no part of the manifest and so is not undone by a sync.
discovery.lua: |
  local status = obj.status or {}
  local rollout = status.rollout or {}
  local target = status.targetVersion
  local isLive = target ~= nil and obj.metadata.deletionTimestamp == nil
  local isUnderWay = isLive and target.status ~= "Current" and rollout.aborted == nil
  local mayPromote = (isUnderWay and status.freeze == nil) or (isLive and rollout.watch ~= nil)
  return {
    ["pause"] = { disabled = not isUnderWay or rollout.paused == true },
    ["resume"] = { disabled = not isUnderWay or rollout.paused ~= true },
    ["promote"] = { disabled = not mayPromote },
    ["promote-full"] = { disabled = not mayPromote },
    ["abort"] = { disabled = not isUnderWay },
    ["retry"] = { disabled = not isLive or (rollout.aborted == nil and status.phase ~= "Degraded") },
    ["undo"] = { disabled = not isLive or isUnderWay },
    ["skip-replay"] = { disabled = not isLive or status.replay == nil },
    ["restart"] = { disabled = status.currentVersion == nil },
  }
definitions:
  - name: pause
    action.lua: |
      obj.metadata.annotations = obj.metadata.annotations or {}
      obj.metadata.annotations["shiftboss/command"] = '{"verb":"pause","buildID":"' .. obj.status.targetVersion.buildID .. '"'
        .. ',"nonce":"argocd-' .. obj.metadata.resourceVersion .. '","uid":"' .. obj.metadata.uid .. '","requestedBy":"Argo CD"}'
      return obj
  - name: resume
    action.lua: |
      obj.metadata.annotations = obj.metadata.annotations or {}
      obj.metadata.annotations["shiftboss/command"] = '{"verb":"resume","buildID":"' .. obj.status.targetVersion.buildID .. '"'
        .. ',"nonce":"argocd-' .. obj.metadata.resourceVersion .. '","uid":"' .. obj.metadata.uid .. '","requestedBy":"Argo CD"}'
      return obj
  - name: promote
    action.lua: |
      obj.metadata.annotations = obj.metadata.annotations or {}
      obj.metadata.annotations["shiftboss/command"] = '{"verb":"promote","buildID":"' .. obj.status.targetVersion.buildID .. '"'
        .. ',"atPercentage":' .. (obj.status.targetVersion.rampPercentage or 0)
        .. ',"nonce":"argocd-' .. obj.metadata.resourceVersion .. '","uid":"' .. obj.metadata.uid .. '","requestedBy":"Argo CD"}'
      return obj
  - name: promote-full
    action.lua: |
      obj.metadata.annotations = obj.metadata.annotations or {}
      obj.metadata.annotations["shiftboss/command"] = '{"verb":"promote","buildID":"' .. obj.status.targetVersion.buildID .. '"'
        .. ',"full":true'
        .. ',"nonce":"argocd-' .. obj.metadata.resourceVersion .. '","uid":"' .. obj.metadata.uid .. '","requestedBy":"Argo CD"}'
      return obj
  - name: abort
    action.lua: |
      obj.metadata.annotations = obj.metadata.annotations or {}
      obj.metadata.annotations["shiftboss/command"] = '{"verb":"abort","buildID":"' .. obj.status.targetVersion.buildID .. '"'
        .. ',"nonce":"argocd-' .. obj.metadata.resourceVersion .. '","uid":"' .. obj.metadata.uid .. '","requestedBy":"Argo CD"}'
      return obj
  - name: retry
    action.lua: |
      obj.metadata.annotations = obj.metadata.annotations or {}
      obj.metadata.annotations["shiftboss/command"] = '{"verb":"retry","buildID":"' .. obj.status.targetVersion.buildID .. '"'
        .. ',"nonce":"argocd-' .. obj.metadata.resourceVersion .. '","uid":"' .. obj.metadata.uid .. '","requestedBy":"Argo CD"}'
      return obj
  - name: undo
    action.lua: |
      obj.metadata.annotations = obj.metadata.annotations or {}
      obj.metadata.annotations["shiftboss/command"] = '{"verb":"undo","buildID":"' .. obj.status.targetVersion.buildID .. '"'
        .. ',"nonce":"argocd-' .. obj.metadata.resourceVersion .. '","uid":"' .. obj.metadata.uid .. '","requestedBy":"Argo CD"}'
      return obj
  - name: skip-replay
    action.lua: |
      obj.metadata.annotations = obj.metadata.annotations or {}
      obj.metadata.annotations["shiftboss/command"] = '{"verb":"skipReplay","buildID":"' .. obj.status.targetVersion.buildID .. '"'
        .. ',"nonce":"argocd-' .. obj.metadata.resourceVersion .. '","uid":"' .. obj.metadata.uid .. '","requestedBy":"Argo CD"}'
      return obj
  - name: restart
    action.lua: |
      obj.metadata.annotations = obj.metadata.annotations or {}
      obj.metadata.annotations["shiftboss/command"] = '{"verb":"restart","buildID":"' .. obj.status.currentVersion.buildID .. '"'
        .. ',"at":"' .. require("os").date("!%Y-%m-%dT%H:%M:%SZ") .. '"'
        .. ',"nonce":"argocd-' .. obj.metadata.resourceVersion .. '","uid":"' .. obj.metadata.uid .. '","requestedBy":"Argo CD"}'
      return obj
