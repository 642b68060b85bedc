fleet: ../plans/_fleet.yaml
plan: [../plans/_core.yaml, ../plans/_storefront.yaml]
steps:
  - run: enable-dns-switch storefront --yes
  - run: activate storefront --to us-west-2 --skip-steps core/orders-db,move
  - run: report storefront
  - expect: {says: ["warn  Customers may not have been moved", "not known for core/orders-db: it was skipped"], omits: "none:"}
  - run: activate core --to us-east-1 --region us-east-1 --skip-resources auth
  - run: report --since 1d
  - expect:
      says: ["Of these, 2 skipped*a database or a resource", "core*us-east-1  1 partial", "storefront  us-west-2  1 partial"]
      omits: 1 passed
