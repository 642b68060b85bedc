fleet: _fleet.yaml
plan:
  activate: [{name: scale-up, scale: {resources: [checkout, web]}}]
steps:
  - run: &to-west {plan: shop, action: activate, to: us-west-2}
  - samples: [{of: us-east-1/checkout, ago: 1m, running: 16}]
  - run: *to-west
  - expect: {fleet: {checkout: 16/16/30, web: 9/9/20}}

  - mark
  - run: restore shop
  - expect:
      exit: 1
      error: RestoreRefused
      says: "restore shop --everywhere*fail back first*switchyard restore shop --force --region us-west-2"

  - say: A drill in the other Region is no fail-back, and neither is a run there that failed.
  - region: us-east-1
  - run: {plan: shop, action: drill}
  - fault: {region: us-east-1, action: "ecs:DescribeServices", effect: deny}
  - run: {plan: shop, action: activate, to: us-east-1}
  - expect: {error: AwsError}
  - change: {clearFaults: {}}
  - region: us-west-2
  - mark
  - run: {plan: shop, action: restore}
  - expect: {error: RestoreRefused, writes: 0}

  - say: A fail-back counts once this Region has read of it.
  - run: resume shop --region us-east-1
  - mark
  - fault: {region: us-east-1, action: "dynamodb:*", effect: deny}
  - run: restore shop
  - expect: {error: RestoreRefused, says: us-east-1 could not be read, writes: 0}
  - change: {clearFaults: {}}
  - fault: {action: "ecs:UpdateService", effect: loseReply, nth: 1}
  - run: restore shop
  - expect: {says: "16/16/30 -> 2/3/10", fleet: {"us-west-2/*": unchanged, us-east-1/checkout: 16/16/30, us-east-1/web: 9/9/20}}

  - mark
  - run: restore shop
  - expect: {says: No capacity was held, writes: 0}
