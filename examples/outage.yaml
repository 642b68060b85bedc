# A Region goes silent, and the standby grows until it can take the load.
fleet:
  services:
    - {name: checkout, region: us-east-1, min: 6, desired: 24, max: 40}
    - {name: search, region: us-east-1, min: 3, desired: 15, max: 30, network: bridge}
    - {name: cart, region: us-east-1, min: 3, desired: 9, max: 20}
    - {name: mailer, region: us-east-1, desired: 6, targetGroups: []}
    # A task takes about a minute to start and pass its health checks.
    - {name: checkout, region: us-west-2, min: 2, desired: 2, max: 10, startDelay: 40s, healthDelay: 20s}
    - {name: search, region: us-west-2, min: 1, desired: 1, max: 30, startDelay: 30s, healthDelay: 20s, network: bridge}
    - {name: cart, region: us-west-2, min: 1, desired: 1, max: 20, startDelay: 25s, healthDelay: 20s}
    - {name: mailer, region: us-west-2, desired: 0, startDelay: 35s, targetGroups: []}
plan: shop.yaml
timeout: 15m

steps:
  - say: The shop runs 54 tasks in us-east-1 and keeps 4 on standby in us-west-2.
  - say: us-east-1 goes silent. It accepts every call and answers none.
  - fault: {region: us-east-1, effect: hang}
  - run: activate shop --to us-west-2
  - expect:
      fleet:
        checkout: {capacity: 24/24/40, healthy: 24}
        search: {capacity: 18/18/30, healthy: 18}
        cart: {capacity: 9/9/20, healthy: 9}
        mailer: {running: 6}
      calls: [{region: us-east-1, action: "ecs:*", count: 0}]
  - sayTime: The fleet agrees. Though us-east-1 never answered, every service was healthy at its target after
