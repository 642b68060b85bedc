fleet: _fleet.yaml
plan:
  activate: [{name: scale-up, scale: {resources: [auth]}}]
steps:
  - run: report
  - expect: {exit: 2}
  - run: report --since yesterday
  - expect: {exit: 2, says: like 90d}
  - run: report shpo --since 90d
  - expect: {exit: 1, says: no plan named "shpo"}
  - run: report --since 90d
  - expect: {says: ["0 failovers and 0 drills in us-west-2 and us-east-1.", "shop  us-east-1  none"], omits: INCOMPLETE}

  - say: A silent Region is not an empty one.
  - run: drill shop --region us-east-1
  - fault: {region: us-east-1, action: "dynamodb:*", effect: hang}
  - run: report --since 90d --html
  - expect:
      exit: 1
      says: ["Incomplete. *us-east-1 could not be read", in us-west-2 alone, "<td>us-east-1</td><td>not read</td>"]
  - change: {clearFaults: {}}

  - run: report --since 500d
  - expect: {says: ["INCOMPLETE  A table keeps a run for 400 days", "shop  us-east-1  none*1 passed"]}
  - run: report --since 90d --all
  - expect: {says: ["The drill took*Timeline*auth: 2/4/20*Plan shop, version"]}
  - item: {kind: run, key: "2999-01-01T00:00:00.000Z#damaged", body: "?"}
  - run: report --since 90d
  - expect: {exit: 1, json: {notRead: [A run in us-west-2 is left out*damaged*], drills: 1}}

  - say: A damaged run does not make the other Region silent, and a plan's runs outlast it.
  - run: remove shop
  - run: report --since 90d --region us-east-1
  - expect: {exit: 1, json: {regions: [us-east-1, us-west-2], notRead: 1, drills: [{region: us-east-1}]}}
