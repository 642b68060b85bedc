fleet:
  services:
    - {name: checkout, region: us-east-1, desired: 6}
    - {name: checkout, region: us-west-2, min: 2, max: 4}
    - {name: cart, account: "444455556666", region: us-east-1, desired: 8}
    - {name: cart, account: "444455556666", region: us-west-2, min: 1, max: 4}
    - {name: ledger, account: "777788889999", region: us-east-1, desired: 5}
    - {name: ledger, account: "777788889999", region: us-west-2}
  groups:
    - {name: web, account: "444455556666", region: us-east-1, desired: 6}
    - {name: web, account: "444455556666", region: us-west-2, min: 1, max: 4}
  roles:
    - {arn: &member "arn:aws:iam::444455556666:role/switchyard", externalId: shop}
    - {arn: &finance "arn:aws:iam::777788889999:role/switchyard", externalId: books}
plan:
  accounts:
    "444455556666": {role: *member, externalId: shop}
    "777788889999": {role: *finance, externalId: books}
  activate:
    - {name: scale-up, scale: {resources: [checkout, cart, web, ledger]}}
    - name: move-traffic
      onlyIn: us-west-2
      lambda: {arns: ["arn:aws:lambda:us-west-2:444455556666:function:move-traffic"]}
  triggers:
    - when: ["arn:aws:cloudwatch:us-west-2:444455556666:alarm:east-canary"]
      run: {action: activate, to: us-west-2}
steps:
  - say: A role that cannot be assumed fails its own resources, by name, and no others.
  - fault: {action: "sts:AssumeRole", resource: *finance, effect: deny}
  - silentAlarm: {east-canary: ALARM}
  - invoke: route-event
  - until: {executions: [{status: failed}]}
  - expect:
      executions: [{error: AwsError, cause: "ledger: cannot assume arn:aws:iam::777788889999:role/switchyard*"}]
      fleet: {checkout: {healthy: 6}, cart: {healthy: 8}, web: {healthy: 6}, ledger: unchanged}
      hooks: {move-traffic: 0}
      calls:
        - {action: "cloudwatch:DescribeAlarms", account: "444455556666"}
        - {account: "111122223333", action: "ecs:*", resource: cart, count: 0}
        - {region: us-east-1, count: 2}
        - {region: us-east-1, action: "dynamodb:GetItem", count: 2}
        # Once a function, however many resources and looks.
        - {caller: "*scale-service", action: "sts:AssumeRole", params: {RoleArn: *member, ExternalId: shop}, count: 1}
        - {caller: "*poll-target-health", action: "sts:AssumeRole", params: {RoleArn: *member}, count: 1}

  - change: {clearFaults: {}}
  - run: resume shop
  - expect:
      fleet: {ledger: {healthy: 5}}
      hooks: {move-traffic: 1}
      calls: [{action: "lambda:InvokeFunction", account: "444455556666", count: 1}]

  - say: A restore that cannot reach one account keeps that hold for the next.
  - fault: {action: "sts:AssumeRole", resource: *finance, effect: deny}
  - run: restore shop --force
  - expect:
      error: AwsError
      resources: {ledger: cannot assume}
      fleet: {checkout: unchanged, cart: unchanged, web: unchanged, ledger: {desired: 5}}
  - change: {clearFaults: {}}
  - run: resume shop
  - expect: {fleet: {"*/*": unchanged}}
