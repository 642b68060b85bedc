fleet: _fleet.yaml
plan:
  activate:
    - {name: point, lambda: {}}
  triggers:
    - {when: [east-down], unless: [west-unwell], cooldown: 30m, run: {action: activate, to: us-west-2, mode: ungraceful}}
    - {when: [west-down], unless: [east-unwell], cooldown: 30m, run: {action: activate, to: us-east-1, mode: ungraceful}}
timeout: 15m
steps:
  - sleep: 1s
  - alarm: {east-down: ALARM}
  - until: {notices: {activate shop succeeded: 1}}
  - sleep: 5m
  - region: us-east-1
  - mark
  - alarm: {west-down: ALARM}
  - expect:
      executions: 0
      notices: {"NOT started*would reverse the other Region's triggered failover*needsPerson=true": 1}

  - say: While us-west-2 is silent, its copy decides.
  - invoke: sample-capacity
  - fault: {region: us-west-2, effect: hang}
  - alarm: {west-down: OK}
  - sleep: 1m
  - alarm: {west-down: ALARM}
  - expect: {executions: 0, notices: {"NOT started*would reverse": 2}}

  - say: Only an episode that begins after the cooldown starts a run.
  - sleep: 30m
  - invoke: route-event
  - expect: {executions: 0}
  - alarm: {west-down: OK}
  - alarm: {west-down: ALARM}
  - until: {executions: [{status: succeeded}]}
