fleet:
  services:
    - {name: checkout, region: us-east-1, desired: 6}
    - {name: checkout, region: us-west-2, desired: 1, placementCap: 4}
plan:
  activate: [{name: scale-up, scale: {resources: [checkout]}}]
timeout: 5m
steps:
  - start: activate shop --to us-west-2
  - until: {says: "with checkout at 4 of 6*after Ctrl-C): switchyard resume shop --accept checkout=4 --region us-west-2"}
