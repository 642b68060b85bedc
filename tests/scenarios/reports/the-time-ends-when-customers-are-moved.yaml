fleet: _fleet.yaml
hooks: {tell: failed}
plan:
  recoveryTimeObjective: 2m
  activate:
    - {name: move-traffic, dns: {hostedZoneId: Z0123456789ABCDEFGHIJ, recordName: shop.example.com}}
    - {name: tell, lambda: {}}
timeout: 10m
steps:
  - run: enable-dns-switch shop --yes
  - run: activate shop --to us-west-2
  - expect: {error: HookFailed}
  - run: report shop
  - expect: {json: {summary: {headline: "Customers were moved*within the objective of 2m. But the recovery did not finish: * did not pass."}}}

  - say: A resume that only reads the name again does not move the time.
  - sleep: 10m
  - hooks: {tell: ok}
  - run: resume shop
  - run: status shop
  - expect: {omits: over its objective}
  - run: report shop
  - expect: {json: {seconds: ">= 600", summary: {seconds: "<= 120", withinObjective: true, dataAtRisk: []}}}
  - run: report shop
  - expect: {says: what its hooks did to data is not known}

  - say: A run that skips its traffic step has no recovery time.
  - region: us-east-1
  - run: activate shop --to us-east-1 --skip-steps move-traffic
  - run: report shop
  - expect:
      json:
        summary: {headline: "Customers may not have been moved: it skipped move-traffic*", withinObjective: null}
