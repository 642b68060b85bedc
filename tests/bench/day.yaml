# A day of both Regions' schedules, for ten services. `tests/bench/run installed` times it.
fleet:
  services:
    - {name: web, count: 10, region: us-east-1, desired: 6}
    - {name: web, count: 10, region: us-west-2, desired: 2}
plan:
  activate: [{name: scale-up, scale: {resources: [web-*]}}]
schedules: true
steps:
  - sleep: 24h
  - expect:
      writes: 0
      # The sampler has read each Region every minute.
      calls:
        - {caller: switchyard-sample-capacity, action: "ecs:DescribeServices", region: us-east-1, count: ">= 1440"}
        - {caller: switchyard-sample-capacity, action: "ecs:DescribeServices", region: us-west-2, count: ">= 1440"}
