fleet: _fleet.yaml
plan: _plan.yaml
schedules: true
timeout: 15m
steps:
  - run: enable-dns-switch shop --yes
  - fault: {region: us-east-1, action: "s3:*", effect: fail}
  - run: activate shop --to us-west-2 --ungraceful
  - sleep: 5m
  - expect: {notices: {event=apart: 0}}
  - mark
  - change: {updateRecords: {name: shop.example.com, region: us-east-1, set: {healthCheck: null}}}
  - sleep: 2m
  - expect:
      traffic: {shop.example.com: {served: [us-east-1]}}
      notices: {"shop is apart*should lead to us-west-2*event=apart": 1}
