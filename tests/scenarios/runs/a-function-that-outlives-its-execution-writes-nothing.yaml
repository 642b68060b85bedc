fleet: _fleet.yaml
plan:
  activate: [{name: scale-up, scale: {resources: [checkout, web]}}]
steps:
  - fault: {caller: "*scale-service", action: "ecs:DescribeServices", effect: hang}
  - start: {plan: shop, action: activate, to: us-west-2, skipResources: [web]}
  - until: {calls: [{caller: "*scale-service", action: "ecs:DescribeServices"}]}
  - say: The stop's event is of no help, so the lock is free only because its execution has ended.
  - fault: {caller: "*close-run", action: "dynamodb:GetItem", resource: run-name, effect: deny}
  - stop
  - start: {plan: shop, action: drill, skipResources: [checkout]}
  - until: {notices: {drill shop started: 1}, calls: [{caller: "*close-run", resource: run-name}]}
  - change: {clearFaults: {}}
  - join
  - expect: {status: aborted}
  - join
  - expect: {status: succeeded}

  - say: The old function's read gets through at last. It stores its own run, and nothing else.
  - until: {calls: [{caller: "*scale-service", action: "dynamodb:PutItem", resource: run, count: ">= 2"}]}
  - run: status shop
  - expect:
      json: {plans: [{holds: []}]}
      fleet: {"*": unchanged}
      calls: [{write: true, resource: checkout, count: 0}]
