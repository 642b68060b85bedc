regions: [us-east-1]
fleet:
  services: [{name: api, region: us-east-1, desired: 6}]
  loadBalancers: [{name: edge, region: us-east-1}]
plan:
  zonal: {resources: [api, edge], survivingPercent: 66}
timeout: 15m
steps:
  - change: &fail {failZone: {region: us-east-1, zone: us-east-1a}}
  - run: shift shop --away-from us-east-1a
  - start: unshift shop
  - until: {says: "only 0 of 2 in us-east-1a are healthy; the load balancers stay shifted, unless you use --ungraceful"}
  - sleep: 2m
  - expect: {fleet: {edge: {shifts: 1}}}
  - change: {healZone: {region: us-east-1, zone: us-east-1a}}
  - join
  - expect: {fleet: {edge: {shifts: 0}}}

  - change: *fail
  - run: shift shop --away-from us-east-1a
  - run: unshift shop --ungraceful
  - expect: {within: 30s, fleet: {edge: {shifts: 0}}}
