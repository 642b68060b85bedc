fleet: _fleet.yaml
plan: _plan.yaml
schedules: true
timeout: 15m
steps:
  - run: enable-dns-switch shop --yes
  - run: activate shop --to us-west-2
  - sleep: 5m
  - expect: {notices: {event=apart: 0}}
  - mark
  - change: {updateRecords: {name: shop.example.com, region: us-east-1, set: {healthCheck: null}}}
  - sleep: 2m
  - expect:
      traffic: {shop.example.com: {served: [us-east-1]}}
      notices: {"shop is apart*switchyard enable-dns-switch shop*--to us-west-2*--to us-east-1*event=apart": 1}
  - run: status shop
  - expect: {says: "APART: shop.example.com should lead to us-west-2"}
  - run: check shop
  - expect: {exit: 1}

  - say: It is told once, and nothing moves until a person runs the command that it gave.
  - sleep: 10m
  - expect: {notices: {event=apart: 1}, writes: 0}
  - run: enable-dns-switch shop --yes

  - say: The repair leaves the customers where they are, so the topic then gets a way to each Region.
  - sleep: 2m
  - expect: {notices: {"but the writer of step db*activate shop --to us-west-2*activate shop --to us-east-1*event=apart": 1}}
  - run: activate shop --to us-west-2
  - expect: {traffic: {shop.example.com: {served: [us-west-2]}}}
  - run: status shop
  - expect: {omits: APART}
