fleet: _pair.yaml
plan: _plan.yaml
files:
  other.yaml: |
    name: other
    regions: [us-east-1, us-west-2]
    activate: [{name: move, dns: {hostedZoneId: Z0123456789ABCDEFGHIJ, recordName: shop.example.com}}]
  more.yaml: |
    name: more
    regions: [us-east-1, us-west-2]
    activate: [{name: move, dns: {hostedZoneId: Z0123456789ABCDEFGHIJ, recordNames: [shop.example.com, shops.example.com]}}]
steps:
  - run: enable-dns-switch shop --yes
  - run: enable-dns-switch more.yaml --yes
  - expect: {exit: 1, says: plan shop moves it too}
  - run: apply other.yaml
  - mark
  - run: disable-dns-switch shop --yes
  - expect: {says: "stays set up, since plan other moves it too", writes: 0}
  - run: remove other --yes
  - expect: {omits: still set up}

  # Someone has put the check "us-east-1 is in" on a record of their own. A flag that was deleted would count as `clear`.
  - change: {addRecord: {name: blog.example.com, region: us-east-1, failover: PRIMARY, healthCheck: 00000000-0000-4000-8000-000000000005}}
  - run: disable-dns-switch shop --yes
  - expect: {counts: {healthChecks: 4, objects: 2}, records: [{name: shop.example.com, healthCheck: "0*", count: 0}]}
  - change: {removeRecords: {name: blog.example.com}}
  - run: disable-dns-switch shop --yes
  - expect: {counts: {healthChecks: 0, objects: 0}, records: [{name: "_switchyard*", count: 0}]}
