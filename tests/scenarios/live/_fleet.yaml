services:
  - {name: web, region: us-east-1, min: 2, desired: 8, max: 20, startDelay: 20s, healthDelay: 10s}
  - {name: web, region: us-west-2, min: 1, desired: 1, max: 20, startDelay: 20s, healthDelay: 10s}
databases:
  - {name: orders-east, region: us-east-1, globalCluster: orders, lag: 800ms, switchTime: 30s}
  - {name: orders-west, region: us-west-2, globalCluster: orders, lag: 800ms, switchTime: 30s}
healthCheckDelay: 30s
hostedZones:
  - records:
      - {name: shop.example.com, region: us-east-1, failover: PRIMARY}
      - {name: shop.example.com, region: us-west-2, failover: SECONDARY}
