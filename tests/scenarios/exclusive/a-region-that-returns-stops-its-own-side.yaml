fleet: _fleet.yaml
plan: _plan.yaml
schedules: true
timeout: 3m
steps:
  - fault: {name: api, region: us-east-1, effect: hang}
  - run: activate shop --to us-west-2
  - expect:
      error: SwitchRefused
      says: ["scheduler may still run in us-east-1", "risk overlap, run `switchyard resume shop --ungraceful"]
      work: {"*": {runsIn: [us-east-1]}}
  - run: resume shop --ungraceful
  - expect:
      says: "may also run in us-east-1"
      work: {"*": {runsIn: [us-east-1, us-west-2]}}
      fleet: {scheduler: {desired: 3, healthy: 3}}
  - run: status shop
  - expect: {says: "run in us-west-2, and perhaps in us-east-1", omits: APART}

  # us-west-2's own schedule no longer runs, so only us-east-1 can end the overlap.
  - fault: {name: schedule, origin: us-west-2, caller: switchyard-switch-traffic, effect: hang}
  - change: {clearFaults: {name: api}}
  - sleep: 2m
  - region: us-east-1
  - expect: {work: {"*": {runsIn: [us-west-2]}}, notices: {"event=workStopped": 3}}
  - change: {clearFaults: {}}
  - sleep: 2m

  # The debt is paid, so what a person now starts is reported and left alone.
  - mark
  - change: {update: {region: us-east-1, name: nightly, set: {enabled: true}}}
  - sleep: 2m
  - expect: {writes: 0, notices: {"nightly runs in both Regions*activate shop --to us-east-1*event=apart": 1}}

  # The bounds come back though us-west-2 is silent.
  - fault: {region: us-west-2, effect: hang}
  - run: activate shop --to us-east-1 --ungraceful
  - expect: {fleet: {scheduler: {capacity: 2/3/5, suspended: []}}}
