-- Argo CD health check for temporal.io/WorkerDeployment. docs/guides/gitops.md says how to install it.
local status = obj.status or {}
local health = { status = "Progressing", message = status.message or "" }

if status.observedGeneration ~= obj.metadata.generation then
  health.message = "Waiting for the controller to see this change"
  return health
end

local isTrue = {}
for _, condition in ipairs(status.conditions or {}) do
  isTrue[condition.type] = condition.status == "True"
end

-- Goes by conditions where it can, since phases may be added.
if isTrue.Stalled then
  health.status = "Degraded"
elseif status.phase == "Paused" then
  health.status = "Suspended"
elseif status.phase == "Unknown" then
  health.status = "Unknown"
elseif isTrue.Ready and not isTrue.Progressing and status.phase ~= "ScalingUp" then
  health.status = "Healthy"
end
return health
