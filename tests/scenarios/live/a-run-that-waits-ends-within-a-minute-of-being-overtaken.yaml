fleet: _fleet.yaml
plan:
  activate:
    - {name: scale-up, onlyIn: us-west-2, scale: {resources: [web]}}
    - {name: confirm, onlyIn: us-west-2, approval: {}}
    - {name: point, lambda: {}}
timeout: 15m
steps:
  - say: It waits for its tasks.
  - change: {update: {region: us-west-2, name: web, set: {placementCap: 2}}}
  - start: activate shop --to us-west-2
  - until: {fleet: {web: {healthy: 2}}}
  - sleep: 10m
  - &overtake {run: activate shop --to us-east-1 --force}
  - &minute {sleep: 1m}
  - &ended {expect: {executions: [{status: failed, error: Superseded}], hooks: {point: 1}}}
  - join
  - expect: {error: Superseded}

  - say: It waits for approval.
  - mark
  - change: {update: {region: us-west-2, name: web, set: {placementCap: null}}}
  - start: activate shop --to us-west-2
  - until: {notices: {needs approval: 1}}
  - sleep: 10m
  - *overtake
  - *minute
  - *ended
  - join
  - expect: {error: Superseded}

  - say: It tries to raise a count.
  - run: restore shop
  - mark
  - fault: {region: us-west-2, caller: "*scale-service", action: "ecs:*", effect: throttle}
  - start: activate shop --to us-west-2
  - sleep: 2m
  - *overtake
  - *minute
  - *ended
  - join
  - expect: {error: Superseded}
