fleet: _pair.yaml
plan: _plan.yaml
steps:
  - run: enable-dns-switch shop --yes
  - run: remove shop --yes
  - expect: {says: "DNS switch of shop.example.com is still set up*`apply`*`switchyard disable-dns-switch shop --region us-west-2`"}
  - run: apply shop.yaml
  - run: disable-dns-switch shop --yes
  - expect: {counts: {healthChecks: 0, objects: 0}}
  - run: remove shop --yes
  - expect: {omits: still set up}
