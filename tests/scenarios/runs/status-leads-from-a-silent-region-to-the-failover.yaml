fleet: ../plans/_fleet.yaml
plan: [../plans/_core.yaml, ../plans/_storefront.yaml]
schedules: true
steps:
  - run: enable-dns-switch storefront --yes
  - run: activate storefront --to us-west-2
  - run: activate storefront --to us-east-1 --region us-east-1
  - sleep: 3m
  - fault: {region: us-east-1, effect: hang}
  - region: us-east-1
  - run: status
  - expect: {exit: 1, says: "us-east-1 is your default Region. If it is down, add `--region`"}

  - say: The capacity of the earlier failover is still raised, and is about to be needed.
  - run: status --region us-west-2
  - expect:
      says:
        - "If us-east-1 is down, to fail over: switchyard activate storefront --to us-west-2 --region us-west-2"
        - "Once us-east-1 answers, to end the incident"
      omits: [activate core --to us-west-2, To release]
