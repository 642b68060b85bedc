fleet: _fleet.yaml
plan:
  activate: [{name: scale-up, scale: {resources: [checkout, web]}}]
steps:
  - invoke: keep-floor
  - expect: {calls: [{caller: "*keep-floor", count: 1}, {caller: "*keep-floor", action: "dynamodb:Query"}]}
  - run: activate shop --to us-west-2
  - fault: {region: us-east-1, effect: fail}
  - mark
  - invoke: keep-floor
  - expect: {writes: 0, notices: {"*": 0}}

  - &cut {change: {update: {region: us-west-2, name: checkout, set: {min: 1, desired: 2, max: 5}}}}
  - change: {update: {region: us-west-2, name: web, set: {min: 1, desired: 2, max: 5}}}
  - invoke: keep-floor
  - expect:
      fleet: {checkout: 12/12/30, web: 9/9/20}
      notices: {"*": 1, "shop was raised again": 1, "checkout: it was at 1/2/5": 1, "web: it was at 1/2/5": 1}
  - change: {clearFaults: {}}
  - *cut
  - invoke: keep-floor
  - expect: {fleet: {checkout: 12/12/30}, notices: {"*": 1}}
  - run: status shop
  - expect: {says: raised again 2 times}

  - elapse: 24h
  - *cut
  - mark
  - invoke: keep-floor
  - invoke: keep-floor
  - expect: {writes: 0, notices: {"*": 1, "NOT raised again*switchyard prepare shop --to us-west-2 --for 24h": 1}}
  - run: status shop
  - expect: {says: [NOT MET, "prepare shop --to us-west-2 --for 24h", "it is at 1/2/5, below its hold of 12"]}
  - run: check shop
  - expect: {exit: 1, json: {findings: {level: fail, check: floor, subject: checkout}}}

  - say: The bounds to return to are the ones that the owner set last.
  - run: restore shop --force
  - expect: {fleet: {checkout: 1/2/5, web: 1/3/5}}
