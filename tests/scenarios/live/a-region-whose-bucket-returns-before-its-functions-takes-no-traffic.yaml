fleet: _fleet.yaml
plan: _plan.yaml
schedules: true
timeout: 15m
steps:
  - run: enable-dns-switch shop --yes
  - run: activate shop --to us-west-2
  - run: activate shop --to us-east-1
  - fault: {name: outage, region: us-east-1, effect: hang}
  - run: activate shop --to us-west-2 --ungraceful
  - sleep: 2m
  - fault: {origin: us-east-1, effect: hang}
  - change: {clearFaults: {name: outage}}
  - sleep: 5m
  - expect:
      databases: {orders: {writer: us-west-2}}
      objects: {"us-east-1/*": "flag: stand-down*"}
      traffic: {shop.example.com: {served: [us-west-2], moves: 3}}
