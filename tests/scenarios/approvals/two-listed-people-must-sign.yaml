plan:
  activate:
    - name: confirm
      approval:
        by: ["arn:aws:iam::111122223333:role/teams/incident-lead", "arn:aws:iam::111122223333:user/ben"]
        people: 2
    - {name: warm, needs: [], lambda: {}}
    - {name: move, needs: [confirm, warm], lambda: {}}
steps:
  - run: check shop
  - run: activate shop --to us-west-2 --dry-run
  - expect: {says: "would wait up to 1h for 2 people to sign, as arn:*role/teams/incident-lead or arn:*user/ben"}
  - run: activate shop --to us-west-2 --skip-steps confirm
  - expect: {error: InvalidInput, says: "confirm needs signatures, and cannot be skipped", hooks: {warm: 0}}

  - say: The proof of the start comes after the run is stored, while its notice is sent.
  - fault: {caller: "*open-run", action: "sts:*", effect: late, delay: 500ms, times: 1}
  - fault: {caller: "*open-run", action: "sns:Publish", effect: late, delay: 1500ms, times: 1}
  - as: user/olga
  - start: activate shop --to us-west-2
  - until:
      notices:
        "needs approval*Approve: switchyard approve*2 people to sign*If nobody can sign, `apply`": 1
        "start an execution": 0
  - run: {plan: shop, action: approve, caller: "arn:aws:iam::111122223333:user/ben"}
  - expect: {error: InvalidInput, says: "takes only signed answers. Run `switchyard approve shop --approval confirm-"}
  - run: {plan: shop, action: decline}
  - expect: {error: InvalidInput, says: takes only signed answers}
  - run: decline shop
  - expect: {error: InvalidInput, says: "user/olga may not answer it. Sign in as arn:"}
  - as: role/developer/ben
  - run: approve shop
  - expect: {error: InvalidInput, says: assumed-role/developer/ben may not answer it}
  - as: role/incident-lead/botocore-session-1798761600
  - run: approve shop
  - expect: {error: InvalidInput, says: Set `role_session_name`}

  - as: role/incident-lead/Ben
  - run: approve shop --comment "east is gone"
  - expect: {says: "It still waits: signed by incident-lead/Ben, and 1 more must sign"}
  - run: approve shop
  - expect: {error: InvalidInput, says: "has signed already, and each person counts once; 1 more must sign"}
  - as: user/ben
  - run: approve shop
  - expect: {error: InvalidInput, says: incident-lead/Ben has signed already}
  - sleep: 5s
  - run: status shop
  - expect:
      says: ["signed by incident-lead/Ben, and 1 more must sign", "Step confirm needs 2 people to sign", "To approve: "]
      hooks: {move: 0}
  - run: report shop
  - expect: {json: {approveWith: null, steps: [{signatures: {people: 2, missing: 1, signed: ["*/Ben"]}}, {}, {}]}}

  - as: role/incident-lead/ana
  - run: approve shop
  - expect: {says: Approved step confirm}
  - join
  - expect: {status: succeeded, says: approved by incident-lead/Ben and incident-lead/ana, hooks: {move: 1}}
  - run: report shop --all
  - expect:
      says:
        - "Started by*verified by AWS:*arn:aws:iam::111122223333:user/olga"
        - "Approved by*incident-lead/Ben*(verified*by*AWS)*incident-lead/ana*(verified*by*AWS)*Timeline"
        - "Approved by*verified by AWS:*arn:aws:sts::111122223333:assumed-role/incident-lead/Ben*east*is*gone*Approved by*/ana"
      omits: [cloudtrail, not verified]
