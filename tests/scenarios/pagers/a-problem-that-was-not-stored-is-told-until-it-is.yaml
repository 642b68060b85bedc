fleet: ../runs/_fleet.yaml
plan:
  activate: [{name: scale-up, scale: {resources: [checkout]}}]
  triggers: [{when: [east-canary], unless: [west-canary], run: {action: activate, to: us-west-2}}]
steps:
  - fault: {action: "dynamodb:PutItem", resource: problem, effect: deny}
  - alarm: {west-canary: ALARM}
  - alarm: {east-canary: ALARM}
  - invoke: route-event
  - until: {notices: {event=notStarted: ">= 1"}}
  - sleep: 10s
  - change: {clearFaults: {}}
  - mark
  - invoke: route-event
  - invoke: route-event
  - expect: {notices: {event=notStarted: 1}}
  - alarm: {east-canary: OK}
  - invoke: route-event
  - until: {notices: {"event=cleared*/shop/activate-not-started/us-west-2": 1}}
