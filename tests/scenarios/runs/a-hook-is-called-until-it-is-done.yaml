fleet: _fleet.yaml
plan:
  deactivate:
    - {name: drain, lambda: {regionToRun: deactivatingRegion, ungraceful: skip}}
    - {name: promote, lambda: {payload: {database: orders, replicas: [1, 2]}, retryInterval: 1s}}
    - {name: east-only, onlyIn: us-east-1, lambda: {arns: ["arn:aws:lambda:us-east-1:111122223333:function:east-only"]}}
    - name: move-traffic
      lambda:
        arns:
          - arn:aws:lambda:us-east-1:111122223333:function:move-traffic:live
          - arn:aws:lambda:us-west-2:111122223333:function:move-traffic:live
        retryInterval: 1s
hooks: {promote: [fail, pending, ok]}
steps:
  - fault: {action: "lambda:InvokeFunction", resource: move-traffic, effect: loseReply, nth: 1}
  - run: deactivate shop --away-from us-east-1
  - expect:
      status: succeeded
      hooks:
        drain: 1
        east-only: 0
        promote:
          - database: orders
            replicas: [1, 2]
            StepName: promote
            ExecutionId: &execution "arn:aws:states:us-west-2:111122223333:execution:switchyard:cli-deactivate-*"
            switchyard: {plan: shop, action: deactivate, mode: graceful, from: us-east-1, to: us-west-2, attempt: 1}
          - {switchyard: {attempt: 2}}
          - {switchyard: {attempt: 3}}
        # The first call ran, but its reply was lost.
        move-traffic:
          - {StepName: move-traffic, ExecutionId: *execution, switchyard: {attempt: 1}}
          - {StepName: move-traffic, ExecutionId: *execution, switchyard: {attempt: 2}}
      calls: [{region: us-east-1, caller: "*call-hook", write: true, count: 1}]
      order:
        - {action: "lambda:InvokeFunction", resource: drain, region: us-east-1}
        - {action: "lambda:InvokeFunction", resource: promote, region: us-west-2}
        - {action: "lambda:InvokeFunction", resource: move-traffic, region: us-west-2}

  - say: Ungraceful mode skips the hook that allows it, so the silent Region is only asked for its lock.
  - mark
  - fault: {region: us-east-1, effect: hang}
  - run: deactivate shop --away-from us-east-1 --ungraceful
  - expect:
      says: "drain: skipped in ungraceful mode"
      hooks: {drain: 0, promote: [{switchyard: {mode: ungraceful}}], move-traffic: 1}
      calls:
        - {region: us-east-1, caller: "*call-hook", action: "lambda:*", count: 0}
        - {region: us-east-1, caller: "*call-hook", count: "<= 2"}
