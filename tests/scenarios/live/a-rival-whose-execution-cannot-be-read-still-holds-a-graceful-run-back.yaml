fleet: _fleet.yaml
plan:
  activate:
    - {name: promote, onlyIn: us-east-1, lambda: {timeout: 10m}}
    - {name: point, lambda: {}}
hooks: {promote: pending}
timeout: 15m
steps:
  - start: activate shop --to us-east-1
  - until: {hooks: {promote: 1}}
  - fault: {origin: us-west-2, region: us-east-1, action: "states:DescribeExecution", effect: throttle}
  - run: activate shop --to us-west-2
  - expect: {error: RunInProgress, hooks: {point: 0}}
  - change: {clearFaults: {}}
  - fault: {origin: us-west-2, region: us-east-1, action: "states:DescribeExecution", effect: hang}
  - run: activate shop --to us-west-2
  - expect: {error: RunInProgress, hooks: {point: 0}}
  - hooks: {promote: ok}
  - join
