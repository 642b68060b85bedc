fleet: ../runs/_fleet.yaml
plan:
  activate: [{name: scale-up, scale: {resources: [checkout, web]}}, {name: move, lambda: {payload: {a: 1, b: 2}}}]
  triggers: [{when: [east-canary], run: {action: activate, to: us-west-2}}]
files:
  east.yaml: |
    name: shop
    regions: [us-east-1]
    zonal: {resources: ["arn:aws:ecs:us-east-1:111122223333:service/shop/checkout"]}
  changed.yaml:
    keepFloorFor: 1h
    activate:
      - {name: confirm, approval: {}}
      - {name: scale-up, scale: {resources: [{name: checkout, targetPercent: 10}], timeout: 5m}}
      - {name: move, lambda: {payload: {token: hush}}}
    zonal: {resources: [scale-up]}
    triggers: [{when: [east-canary], run: {action: activate, to: us-west-2}, cooldown: 5m}]
steps:
  - mark
  - run: apply shop.yaml --dry-run
  - expect: {says: "In us-east-1 and us-west-2, this plan changes nothing"}
  - run: apply changed.yaml --dry-run
  - expect:
      says:
        - changes keepFloorFor from unset to 1h
        - adds activate step confirm
        - "changes activate step scale-up: scale.timeout from unset to 5m"
        - "changes activate step scale-up: scale.resources, removing web"
        - "changes activate step scale-up: scale.resources[checkout].targetPercent from unset to 10"
        - "changes activate step move: lambda.payload"
        - changes zonal.resources, adding scale-up
        - "removes trigger: `activate shop --to us-west-2` when arn:aws:cloudwatch:us-west-2:*:alarm:east-canary"
        - "adds trigger: *east-canary, cooldown 5m"
      omits: hush
  - run: apply east.yaml --dry-run
  - expect:
      says: [Would remove plan shop from us-west-2, nothing was stored]
      calls: [{action: "dynamodb:PutItem", count: 0}, {action: "dynamodb:DeleteItem", count: 0}]
  - say: A dry run calls only what a viewer may call.
  - expect: {calls: [{action: "lambda:InvokeFunction", resource: "*store-plan", count: 0}]}

  # Its copy is needed to undo what was raised there.
  - run: activate shop --to us-west-2
  - run: apply east.yaml
  - expect: {exit: 1, error: PlanInUse, says: "nothing was stored*no longer names us-west-2*switchyard restore shop --everywhere --region us-west-2"}
  - run: remove shop
  - expect: {exit: 1, error: PlanInUse, says: "`switchyard restore shop --everywhere --region us-west-2`"}
  - run: restore shop --force

  - mark
  - fault: {region: us-west-2, effect: deny}
  - run: apply east.yaml
  - expect: {exit: 1, says: "nothing was stored*keep us-west-2 in `regions`", calls: [{action: "dynamodb:PutItem", count: 0}]}
  - change: {clearFaults: {}}

  - run: apply east.yaml
  - expect: {says: [Removed plan shop from us-west-2, removes activate step scale-up, removes trigger]}
  - alarm: {east-canary: ALARM}
  - invoke: route-event
  - expect: {executions: 0}
  - run: remove shop
  - expect: {error: PlanNotFound}
  - run: remove shop --region us-east-1
