# A shop that runs in us-east-1, with a small standby in us-west-2. Its tasks start in seconds, so that a sandbox is quick.
services:
  - {name: checkout, region: us-east-1, min: 6, desired: 24, max: 40}
  - {name: search, region: us-east-1, min: 3, desired: 15, max: 30, network: bridge}
  - {name: cart, region: us-east-1, min: 3, desired: 9, max: 20}
  - {name: mailer, region: us-east-1, desired: 6, targetGroups: []}

  - {name: checkout, region: us-west-2, min: 2, desired: 2, max: 10, startDelay: 3s, healthDelay: 3s}
  - {name: search, region: us-west-2, min: 1, desired: 1, max: 30, startDelay: 2s, healthDelay: 2s, network: bridge}
  - {name: cart, region: us-west-2, min: 1, desired: 1, max: 20, startDelay: 1s, healthDelay: 1s}
  - {name: mailer, region: us-west-2, desired: 0, startDelay: 3s, targetGroups: []}

groups:
  - {name: render, region: us-east-1, min: 3, desired: 6, max: 12, startDelay: 2s, healthDelay: 1s}

loadBalancers:
  - {name: shop-alb, region: us-east-1}
  - {name: shop-alb, region: us-west-2}
