fleet:
  services:
    - {name: cart, region: us-east-1, desired: 9}
    - {name: cart, region: us-west-2, min: 1, desired: 1, max: 20}
    - {name: checkout, region: us-east-1, desired: 12}
    - {name: checkout, region: us-west-2, min: 2, desired: 3, max: 10}
    - {name: search, region: us-east-1, desired: 6}
    - {name: search, region: us-west-2, min: 1, desired: 1, max: 20}
files:
  new.yaml:
    activate: [{name: scale-up, scale: {resources: [cart, checkout, search]}}]
steps:
  - run: check new.yaml --strict
  - expect: {says: Check passed, omits: maximum}

  - say: It is not counted among those whose target fits.
  - run: check new.yaml --all
  - expect:
      json: {findings: {level: ok, check: maximum, subject: checkout, message: "a failover needs 12, and would lift its maximum of 10"}}
  - expect: {json: {findings: {level: ok, check: maximum, subject: 2 of 3, message: the target fits under it}}}
