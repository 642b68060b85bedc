fleet: _fleet.yaml
plan:
  activate: [{name: scale-up, scale: {resources: [checkout]}}]
  triggers: [{when: [east-down], run: {action: activate, to: us-west-2}}]
steps:
  - &prepare {run: prepare shop --to us-west-2}
  - run: restore shop
  - expect: {omits: counts are kept, fleet: {checkout: 2/3/10}}

  - *prepare
  - fault: {region: us-east-1, effect: deny}
  - run: restore shop --dry-run
  - expect: {says: the other Region is silent}
  - run: restore shop --everywhere
  - expect: {error: RestoreRefused, says: [nothing was restored, the other Region is silent, "`switchyard restore shop --keep-counts --region us-west-2`"]}
  - change: {clearFaults: {}}
  - run: restore shop --everywhere
  - expect: {error: RestoreRefused, says: no failover has completed, fleet: {checkout: 12/12/30}}

  - silentAlarm: {east-down: ALARM}
  - run: restore shop
  - expect: {says: "counts are kept, because the trigger alarm east-down is in ALARM", fleet: {checkout: 2/12/12}}
