# A zone fails. The shop leaves it without losing capacity, and returns in the safe order.
regions: [us-east-1]
fleet:
  services:
    - {name: checkout, region: us-east-1, min: 6, desired: 24, max: 40, startDelay: 40s, healthDelay: 20s}
  groups:
    - {name: render, region: us-east-1, min: 3, desired: 6, max: 12, startDelay: 60s, healthDelay: 20s}
  loadBalancers: [{name: shop-alb, region: us-east-1}]
timeout: 15m
plan:
  zonal: {resources: [checkout, render, shop-alb]}

steps:
  - say: us-east-1a fails, and with it a third of the checkout tasks and render instances.
  - change: {failZone: {region: us-east-1, zone: us-east-1a}}
  - run: shift shop --away-from us-east-1a
  - expect:
      fleet:
        checkout: {serving: ">= 24"}
        render: {serving: ">= 6", shifts: [{zoneName: us-east-1a, applied: true}]}
        shop-alb: {shifts: [{zoneName: us-east-1a, applied: true}]}
      order:
        - {action: "*:StartZonalShift", resource: render}
        - {action: "*:RegisterScalableTarget"}
        - {action: "*:StartZonalShift", resource: shop-alb}
  - sayTime: The group was shifted first, then the other zones grew, and only then did traffic move. That took

  - say: us-east-1a recovers.
  - change: {healZone: {region: us-east-1, zone: us-east-1a}}
  - run: unshift shop
  - expect:
      fleet: {"*": unchanged}
      order:
        - {action: "*:CancelZonalShift", resource: render}
        - {action: "*:CancelZonalShift", resource: shop-alb}
  - say: No shift is left, and every minimum, desired count and maximum is as it began.
