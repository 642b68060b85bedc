fleet: _fleet.yaml
plan:
  - {name: core, recoveryTimeObjective: 1m, activate: [{name: scale-up, scale: {resources: [checkout]}}]}
  - {name: shop, recoveryTimeObjective: 1m, activate: [{name: shared, plan: core}]}
steps:
  - change: {update: {region: us-west-2, name: checkout, set: {placementCap: 4}}}
  - start: activate shop --to us-west-2
  - sleep: 70s
  - run: resume shop --accept core/checkout=4
  - join
  - expect: {error: Superseded}
  - run: report shop --all
  - expect: {says: "Resumed by*Run 1 of 2: activate shop --to us-west-2 was taken over by a resume", omits: [FAIL, failed, Superseded]}
  - run: report shop --html
  - expect: {says: was taken over by a resume, omits: [FAIL, failed, Superseded]}
  - run: report core --all
  - expect: {omits: [FAIL, failed, Superseded]}

  - say: A period tells the failover first, and does not call a late one passed.
  - run: report --since 400d
  - expect:
      says: "1 ran short of*== Failovers*Short*== Each plan*shop  us-west-2  1 late and short"
      omits: [passed, INCOMPLETE]
