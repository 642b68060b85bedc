fleet: _fleet.yaml
plan: _core.yaml
steps:
  - run: activate core --to us-west-2
  - say: The writer goes back by hand, and nothing shows that the customers did.
  - change: {update: {region: us-east-1, name: orders-east, set: {writer: true}}}
  - change: {update: {region: us-west-2, name: orders-west, set: {patchLevel: 1}}}
  - sleep: 5m
  - run: activate core --to us-west-2
  - expect: {error: SwitchRefused}
  - run: restore core
  - expect: {error: RestoreRefused, fleet: {auth: {desired: 6}}}
