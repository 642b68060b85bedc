fleet:
  services:
    - {name: checkout, region: us-east-1, desired: 24}
    - {name: checkout, region: us-west-2, min: 2, desired: 6, max: 10, startDelay: 0s, healthDelay: 0s}
  groups:
    - {name: web, region: us-east-1, desired: 9, max: 50}
    - {name: web, region: us-west-2, min: 1, desired: 3, max: 20, startDelay: 0s, healthDelay: 0s}
plan:
  activate: [{name: scale-up, scale: {resources: [checkout, web]}}]
steps:
  - run: activate shop --to us-west-2
  - run: restore shop
  - expect: {error: RestoreRefused, says: switchyard restore shop --everywhere --region us-west-2}
  - run: restore shop --keep-counts --dry-run
  - expect: {says: "would be released to 2/24/24"}
  - run: restore shop --keep-counts
  - expect: {says: "maximum left at 24, not 10", fleet: {checkout: 2/24/24, web: 1/9/20}}
  - mark
  - run: restore shop --force
  - expect: {says: No capacity was held, writes: 0}
