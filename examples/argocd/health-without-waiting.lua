-- Like health.lua, but a build that has begun its ramp counts as Healthy, so that later sync waves need not wait for it.
-- An abort still shows as Degraded, after those waves have run.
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

local target = status.targetVersion or {}
local isMoving = status.phase == "RollingOut" or status.phase == "Paused"
local takesTraffic = target.status == "Ramping" or (target.status == "Current" and (status.rollout or {}).watch ~= nil)

-- Goes by conditions where it can, since phases may be added.
if isTrue.Stalled then
  health.status = "Degraded"
elseif isMoving and takesTraffic then
  health.status = "Healthy"
elseif status.phase == "Paused" then
  health.status = "Suspended"
elseif status.phase == "Unknown" then
  health.status = "Unknown"
elseif isTrue.Ready and not isTrue.Progressing and status.phase ~= "ScalingUp" then
  health.status = "Healthy"
end
return health
