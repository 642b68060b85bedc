AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: >-
  Switchyard recovers ECS services, Auto Scaling groups and Kubernetes workloads from the loss of a Region or a zone.
  Deploy it under one name, of at most 44 characters, in each Region of a plan.

Parameters:
  ManagedResources:
    Type: CommaDelimitedList
    Description: >-
      ARN patterns, separated by commas, of all that this stack may write to, invoke or assume.
      `switchyard validate FILE` prints the value that a plan needs.
  Architecture:
    Type: String
    Default: x86_64
    AllowedValues: [x86_64, arm64]
    Description: What the functions were built for.
  LogRetentionDays:
    Type: Number
    Default: 90
    AllowedValues: [7, 14, 30, 60, 90, 180, 365, 400, 731]
  ReservedConcurrency:
    Type: Number
    Default: 0
    AllowedValues: [0, 5, 10, 20, 50]
    Description: >-
      Lambda concurrency to reserve for each function, so that other functions cannot use it up. It is also
      each one's cap. 0 reserves none. The Region's quota must be at least 19 times this, plus 100.
  DnsSwitch:
    Type: String
    Default: "false"
    AllowedValues: ["true", "false"]
    Description: Makes the bucket that holds the flags of `dns` steps. `switchyard validate FILE` says if a plan needs it.
  HealthCheckerRanges:
    Type: CommaDelimitedList
    Default: "15.177.0.0/18,54.183.255.128/26,54.228.16.0/26,54.232.40.64/26,54.241.32.64/26,54.243.31.192/26,54.244.52.192/26,54.245.168.0/26,54.248.220.0/26,54.250.253.192/26,54.251.31.128/26,54.252.79.128/26,54.252.254.192/26,54.255.254.192/26,107.23.255.0/26,176.34.159.192/26,177.71.207.128/26"
    Description: The only addresses that may read the flags, ROUTE53_HEALTHCHECKS in AWS's ip-ranges.json.
  PermissionsBoundary:
    Type: String
    Default: ""
    AllowedPattern: "(arn:[a-z-]+:iam::[0-9a-z]+:policy/.+)?"
    ConstraintDescription: must be empty or the ARN of a managed policy
    Description: The ARN of a policy to set as the permissions boundary of every role.
  RolePath:
    Type: String
    Default: /
    AllowedPattern: "/([A-Za-z0-9+=,.@_-]+/)*"
    ConstraintDescription: must start and end with /, as /platform/ does
    Description: The path to put every role under. Give member-role.yaml the same, as SwitchyardRolePath.
  RoleNamePrefix:
    Type: String
    Default: ""
    AllowedPattern: "[A-Za-z0-9+=,.@_-]{0,30}"
    ConstraintDescription: must have at most 30 letters, digits and characters of +=,.@_-
    Description: >-
      Names each role with this, the Region and its function, as in acme-us-west-2-open-run for acme-. Each stack in a
      Region needs its own. If empty, CloudFormation names the roles after the stack.
  KmsKey:
    Type: String
    Default: ""
    AllowedPattern: "(arn:[a-z-]+:kms:[a-z0-9-]+:[0-9]{12}:key/.+)?"
    ConstraintDescription: must be empty or the ARN of a key, not of an alias
    Description: The ARN of a key in this Region, to encrypt the table and the topic. Set one in both Regions or in neither.
  Revision:
    Type: String
    Default: none
    Description: Names the code that is deployed. The Terraform module sets it, to notice an update that was rolled back.

Conditions:
  Bounded: {"Fn::Not": [{"Fn::Equals": [!Ref PermissionsBoundary, ""]}]}
  HasPath: {"Fn::Not": [{"Fn::Equals": [!Ref RolePath, /]}]}
  Named: {"Fn::Not": [{"Fn::Equals": [!Ref RoleNamePrefix, ""]}]}
  HasKey: {"Fn::Not": [{"Fn::Equals": [!Ref KmsKey, ""]}]}
  SwitchesDns: {"Fn::Equals": [!Ref DnsSwitch, "true"]}
  ReservesNone: {"Fn::Equals": [!Ref ReservedConcurrency, "0"]}

Globals:
  Function:
    Runtime: provided.al2023
    Handler: bootstrap
    Architectures: [!Ref Architecture]
    # One whole core. The functions that run all day on a schedule take less.
    MemorySize: 1769
    ReservedConcurrentExecutions: {"Fn::If": [ReservesNone, !Ref "AWS::NoValue", !Ref ReservedConcurrency]}
    # Each branch starts the next, and Lambda could take a chain of over 16 for a loop. A plan has at most 100 steps.
    RecursiveLoop: Allow
    Environment:
      Variables:
        # Everything is named after the stack, so this one ARN locates the table and the topic too.
        STATE_MACHINE_ARN: !Sub "arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:stateMachine:${AWS::StackName}"

Resources:
  Table:
    Type: AWS::DynamoDB::Table
    # A first deployment that fails leaves no table in the way of the next.
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      TableName: !Ref AWS::StackName
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions:
        - {AttributeName: pk, AttributeType: S}
        - {AttributeName: sk, AttributeType: S}
      KeySchema:
        - {AttributeName: pk, KeyType: HASH}
        - {AttributeName: sk, KeyType: RANGE}
      PointInTimeRecoverySpecification: {PointInTimeRecoveryEnabled: true}
      TimeToLiveSpecification: {AttributeName: expires, Enabled: true}
      SSESpecification: {"Fn::If": [HasKey, {SSEEnabled: true, SSEType: KMS, KMSMasterKeyId: !Ref KmsKey}, !Ref "AWS::NoValue"]}

  Topic:
    Type: AWS::SNS::Topic
    Properties:
      TopicName: !Ref AWS::StackName
      KmsMasterKeyId: {"Fn::If": [HasKey, !Ref KmsKey, !Ref "AWS::NoValue"]}

  # DynamoDB and SNS use the key with their caller's own rights. These are not inline, where a role has little room left.
  TableKeyPolicy:
    Type: AWS::IAM::ManagedPolicy
    Condition: HasKey
    Properties:
      ManagedPolicyName: {"Fn::If": [Named, !Sub "${RoleNamePrefix}${AWS::Region}-table-key", !Ref "AWS::NoValue"]}
      Path: !Ref RolePath
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          # Any key, because the other Region's table has its own.
          - Effect: Allow
            Action: kms:Decrypt
            Resource: !Sub "arn:${AWS::Partition}:kms:*:*:key/*"
            Condition:
              StringLike: {"kms:ViaService": dynamodb.*}
              StringEquals: {"kms:EncryptionContext:aws:dynamodb:tableName": !Ref "AWS::StackName"}
      Roles:
        - !Ref OpenRunRole
        - !Ref ComputeTargetRole
        - !Ref ScaleServiceRole
        - !Ref PollTargetHealthRole
        - !Ref StartZonalShiftRole
        - !Ref EndZonalShiftRole
        - !Ref RestoreCapacityRole
        - !Ref CallHookRole
        - !Ref RunPlanRole
        - !Ref PollApprovalRole
        - !Ref SwitchTrafficRole
        - !Ref StartBranchesRole
        - !Ref SwitchDatabaseRole
        - !Ref CloseRunRole
        - !Ref SampleCapacityRole
        - !Ref KeepFloorRole
        - !Ref CheckPlanRole
        - !Ref RouteEventRole
        - !Ref StorePlanRole

  TopicKeyPolicy:
    Type: AWS::IAM::ManagedPolicy
    Condition: HasKey
    Properties:
      ManagedPolicyName: {"Fn::If": [Named, !Sub "${RoleNamePrefix}${AWS::Region}-topic-key", !Ref "AWS::NoValue"]}
      Path: !Ref RolePath
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: ["kms:GenerateDataKey", "kms:Decrypt"]
            Resource: !Ref KmsKey
            Condition: {StringLike: {"kms:ViaService": sns.*}}
      Roles:
        - !Ref OpenRunRole
        - !Ref PollApprovalRole
        - !Ref SwitchTrafficRole
        - !Ref StartBranchesRole
        - !Ref CloseRunRole
        - !Ref KeepFloorRole
        - !Ref CheckPlanRole
        - !Ref RouteEventRole

  # Deleting the stack leaves the flags and their policy, since losing them could move traffic.
  Flags:
    Type: AWS::S3::Bucket
    Condition: SwitchesDns
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      # A stack's name may be too long for a bucket's, or have capitals, so this takes the start of its id.
      BucketName:
        Fn::Sub:
          - "switchyard-flags-${AWS::AccountId}-${AWS::Region}-${Id}"
          - Id: {"Fn::Select": [0, {"Fn::Split": ["-", {"Fn::Select": [2, {"Fn::Split": ["/", !Ref AWS::StackId]}]}]}]}
      # The checkers do not sign their requests, so they could not read under KMS.
      BucketEncryption:
        ServerSideEncryptionConfiguration: [{ServerSideEncryptionByDefault: {SSEAlgorithm: AES256}}]
      # S3 does not count a policy as public when it is limited to fixed addresses.
      PublicAccessBlockConfiguration:
        {BlockPublicAcls: true, BlockPublicPolicy: true, IgnorePublicAcls: true, RestrictPublicBuckets: true}

  FlagsPolicy:
    Type: AWS::S3::BucketPolicy
    Condition: SwitchesDns
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      Bucket: !Ref Flags
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: "*"
            Action: s3:GetObject
            Resource: !Sub "${Flags.Arn}/${AWS::StackName}/*"
            Condition: {IpAddress: {"aws:SourceIp": !Ref HealthCheckerRanges}}
          - Effect: Deny
            Principal: "*"
            Action: "s3:*"
            Resource: [!GetAtt Flags.Arn, !Sub "${Flags.Arn}/*"]
            Condition: {Bool: {"aws:SecureTransport": "false"}}

  StateMachine:
    Type: AWS::Serverless::StateMachine
    Properties:
      Name: !Ref AWS::StackName
      Role: !GetAtt StateMachineRole.Arn
      DefinitionUri: ../statemachine/switchyard.asl.json
      DefinitionSubstitutions:
        Invoke: !Sub "arn:${AWS::Partition}:states:::lambda:invoke"
        OpenRun: !GetAtt OpenRun.Arn
        ComputeTarget: !GetAtt ComputeTarget.Arn
        ScaleService: !GetAtt ScaleService.Arn
        PollTargetHealth: !GetAtt PollTargetHealth.Arn
        StartZonalShift: !GetAtt StartZonalShift.Arn
        EndZonalShift: !GetAtt EndZonalShift.Arn
        RestoreCapacity: !GetAtt RestoreCapacity.Arn
        CallHook: !GetAtt CallHook.Arn
        PollApproval: !GetAtt PollApproval.Arn
        SwitchDatabase: !GetAtt SwitchDatabase.Arn
        SwitchTraffic: !GetAtt SwitchTraffic.Arn
        StartBranches: !GetAtt StartBranches.Arn
        RunPlan: !GetAtt RunPlan.Arn
        CloseRun: !GetAtt CloseRun.Arn
        SampleCapacity: !GetAtt SampleCapacity.Arn
        CheckPlan: !GetAtt CheckPlan.Arn

  StateMachineRole:
    Type: AWS::IAM::Role
    Properties:
      RoleName: {"Fn::If": [Named, !Sub "${RoleNamePrefix}${AWS::Region}-state-machine", !Ref "AWS::NoValue"]}
      PermissionsBoundary: {"Fn::If": [Bounded, !Ref PermissionsBoundary, !Ref "AWS::NoValue"]}
      Path: {"Fn::If": [HasPath, !Ref RolePath, !Ref "AWS::NoValue"]}
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: states.amazonaws.com}, Action: "sts:AssumeRole"}]
      Policies:
        - PolicyName: calls
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: lambda:InvokeFunction
                Resource:
                  - !GetAtt OpenRun.Arn
                  - !GetAtt ComputeTarget.Arn
                  - !GetAtt ScaleService.Arn
                  - !GetAtt PollTargetHealth.Arn
                  - !GetAtt StartZonalShift.Arn
                  - !GetAtt EndZonalShift.Arn
                  - !GetAtt RestoreCapacity.Arn
                  - !GetAtt CallHook.Arn
                  - !GetAtt PollApproval.Arn
                  - !GetAtt SwitchDatabase.Arn
                  - !GetAtt SwitchTraffic.Arn
                  - !GetAtt StartBranches.Arn
                  - !GetAtt RunPlan.Arn
                  - !GetAtt CloseRun.Arn
                  - !GetAtt SampleCapacity.Arn
                  - !GetAtt CheckPlan.Arn

  DeadLetters:
    Type: AWS::SQS::Queue
    Properties:
      MessageRetentionPeriod: 1209600
      SqsManagedSseEnabled: true

  DeadLettersPolicy:
    Type: AWS::SQS::QueuePolicy
    Properties:
      Queues: [!Ref DeadLetters]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: events.amazonaws.com}
            Action: sqs:SendMessage
            Resource: !GetAtt DeadLetters.Arn
            Condition:
              ArnEquals:
                aws:SourceArn: [!GetAtt AlarmRule.Arn, !GetAtt AutoshiftRule.Arn, !GetAtt EndedRule.Arn]

  AlarmRule:
    Type: AWS::Events::Rule
    Properties:
      Description: An alarm went into ALARM
      EventPattern:
        source: [aws.cloudwatch]
        detail-type: [CloudWatch Alarm State Change]
        detail: {state: {value: [ALARM]}}
      Targets:
        - Id: RouteEvent
          Arn: !GetAtt RouteEvent.Arn
          RetryPolicy: {MaximumEventAgeInSeconds: 3600}
          DeadLetterConfig: {Arn: !GetAtt DeadLetters.Arn}

  AlarmRulePermission:
    Type: AWS::Lambda::Permission
    Properties:
      FunctionName: !Ref RouteEvent
      Action: lambda:InvokeFunction
      Principal: events.amazonaws.com
      SourceArn: !GetAtt AlarmRule.Arn

  AutoshiftRule:
    Type: AWS::Events::Rule
    Properties:
      Description: AWS began a zonal autoshift
      EventPattern:
        source: [aws.arc-zonal-shift]
        detail-type: [Autoshift In Progress]
      Targets:
        - Id: RouteEvent
          Arn: !GetAtt RouteEvent.Arn
          RetryPolicy: {MaximumEventAgeInSeconds: 3600}
          DeadLetterConfig: {Arn: !GetAtt DeadLetters.Arn}

  AutoshiftRulePermission:
    Type: AWS::Lambda::Permission
    Properties:
      FunctionName: !Ref RouteEvent
      Action: lambda:InvokeFunction
      Principal: events.amazonaws.com
      SourceArn: !GetAtt AutoshiftRule.Arn

  EndedRule:
    Type: AWS::Events::Rule
    Properties:
      Description: An execution may have ended without closing its run
      EventPattern:
        source: [aws.states]
        detail-type: [Step Functions Execution Status Change]
        detail:
          status: [ABORTED, TIMED_OUT, FAILED]
          stateMachineArn: [!Ref StateMachine]
      Targets:
        - Id: CloseRun
          Arn: !GetAtt CloseRun.Arn
          RetryPolicy: {MaximumEventAgeInSeconds: 3600}
          DeadLetterConfig: {Arn: !GetAtt DeadLetters.Arn}

  EndedRulePermission:
    Type: AWS::Lambda::Permission
    Properties:
      FunctionName: !Ref CloseRun
      Action: lambda:InvokeFunction
      Principal: events.amazonaws.com
      SourceArn: !GetAtt EndedRule.Arn

  # CloudWatch's word, because a Lambda that has stopped cannot say so itself.
  SilentSamplerAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: >-
        Switchyard's sampler has not finished for 15 minutes, so a failover would be sized from old samples.
        Run `switchyard check`, and read the sample-capacity function's log.
      # Each invocation reports 0 or 1 errors, so a minimum of 0 means that one finished, and no data that none ran.
      Namespace: AWS/Lambda
      MetricName: Errors
      Dimensions: [{Name: FunctionName, Value: !Ref SampleCapacity}]
      Statistic: Minimum
      Period: 300
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      EvaluationPeriods: 3
      TreatMissingData: breaching
      AlarmActions: [!Ref Topic]
      OKActions: [!Ref Topic]

  FailingTriggersAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: >-
        Switchyard's route-event function has been failing, or has not run, for 15 minutes, so a trigger may start no
        run, and no problem is cleared. Read that function's log.
      # The maximum, because events about unrelated alarms succeed even while every sweep fails.
      Namespace: AWS/Lambda
      MetricName: Errors
      Dimensions: [{Name: FunctionName, Value: !Ref RouteEvent}]
      Statistic: Maximum
      Period: 300
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      EvaluationPeriods: 3
      TreatMissingData: breaching
      AlarmActions: [!Ref Topic]
      OKActions: [!Ref Topic]

  SilentFlagsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: >-
        Switchyard has not looked at the plans' traffic for 15 minutes. A stale DNS flag or an overlap of work would stay,
        and nobody would hear of customers who reach no writer. Run `switchyard status`, and read the
        switch-traffic function's log.
      Namespace: AWS/Lambda
      MetricName: Errors
      Dimensions: [{Name: FunctionName, Value: !Ref SwitchTraffic}]
      Statistic: Minimum
      Period: 300
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      EvaluationPeriods: 3
      TreatMissingData: breaching
      AlarmActions: [!Ref Topic]
      OKActions: [!Ref Topic]

  FailingFloorAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: >-
        Switchyard's keep-floor function has been failing, or has not run, for 15 minutes, so a cut in raised capacity
        may go unnoticed. Read that function's log.
      Namespace: AWS/Lambda
      MetricName: Errors
      Dimensions: [{Name: FunctionName, Value: !Ref KeepFloor}]
      Statistic: Minimum
      Period: 300
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      EvaluationPeriods: 3
      TreatMissingData: breaching
      AlarmActions: [!Ref Topic]
      OKActions: [!Ref Topic]

  SilentCheckAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: >-
        Switchyard's scheduled check has not finished for two hours, so nobody would hear of a broken plan or of a shift
        that is about to end. Run `switchyard check`, and read the check-plan function's log.
      Namespace: AWS/Lambda
      MetricName: Errors
      Dimensions: [{Name: FunctionName, Value: !Ref CheckPlan}]
      Statistic: Minimum
      Period: 3600
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      EvaluationPeriods: 2
      TreatMissingData: breaching
      AlarmActions: [!Ref Topic]
      OKActions: [!Ref Topic]

  DeadLettersAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: >-
        Switchyard could not deliver or handle an event. Read the messages in the stack's DeadLetters queue, then purge
        it, so that this alarm can fire again.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !GetAtt DeadLetters.QueueName}]
      Statistic: Maximum
      Period: 300
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      EvaluationPeriods: 1
      # An idle queue reports nothing.
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Topic]
      OKActions: [!Ref Topic]

  OpenRun:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub "${AWS::StackName}-open-run"
      CodeUri: ../target/lambda/open-run/
      Timeout: 60
      Role: !GetAtt OpenRunRole.Arn
      LoggingConfig: {LogGroup: !Ref OpenRunLogs}
      Events:
        KeepActive: {Type: Schedule, Properties: {Schedule: rate(1 day), Input: '{"keepActive": true}'}}

  OpenRunLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: !Sub "/aws/lambda/${AWS::StackName}-open-run"
      RetentionInDays: !Ref LogRetentionDays

  OpenRunRole:
    Type: AWS::IAM::Role
    Properties:
      RoleName: {"Fn::If": [Named, !Sub "${RoleNamePrefix}${AWS::Region}-open-run", !Ref "AWS::NoValue"]}
      PermissionsBoundary: {"Fn::If": [Bounded, !Ref PermissionsBoundary, !Ref "AWS::NoValue"]}
      Path: {"Fn::If": [HasPath, !Ref RolePath, !Ref "AWS::NoValue"]}
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      Policies:
        - PolicyName: calls
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - {Effect: Allow, Action: ["logs:CreateLogStream", "logs:PutLogEvents"], Resource: !GetAtt OpenRunLogs.Arn}
              - Effect: Allow
                Action: dynamodb:GetItem
                Resource: !GetAtt Table.Arn
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [plan, run, preview, peer, zones, answer]}}
              - Effect: Allow
                Action: dynamodb:PutItem
                Resource: !GetAtt Table.Arn
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [run, run-name, preview, preview-name, lock, answer]}}
              - Effect: Allow
                Action: dynamodb:Query
                Resource: !GetAtt Table.Arn
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [plan, shift, run]}}
              - Effect: Allow
                Action: states:DescribeExecution
                Resource: !Sub "arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:execution:${AWS::StackName}:*"
              - Effect: Allow
                Action: sns:Publish
                Resource: !Ref Topic
              # The same stack's table in both Regions.
              - Effect: Allow
                Action: dynamodb:GetItem
                Resource: !Sub "arn:${AWS::Partition}:dynamodb:*:${AWS::AccountId}:table/${AWS::StackName}"
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [lock]}}

  ComputeTarget:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub "${AWS::StackName}-compute-target"
      CodeUri: ../target/lambda/compute-target/
      Timeout: 60
      Role: !GetAtt ComputeTargetRole.Arn
      LoggingConfig: {LogGroup: !Ref ComputeTargetLogs}
      Events:
        KeepActive: {Type: Schedule, Properties: {Schedule: rate(1 day), Input: '{"keepActive": true}'}}

  ComputeTargetLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: !Sub "/aws/lambda/${AWS::StackName}-compute-target"
      RetentionInDays: !Ref LogRetentionDays

  ComputeTargetRole:
    Type: AWS::IAM::Role
    Properties:
      RoleName: {"Fn::If": [Named, !Sub "${RoleNamePrefix}${AWS::Region}-compute-target", !Ref "AWS::NoValue"]}
      PermissionsBoundary: {"Fn::If": [Bounded, !Ref PermissionsBoundary, !Ref "AWS::NoValue"]}
      Path: {"Fn::If": [HasPath, !Ref RolePath, !Ref "AWS::NoValue"]}
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      Policies:
        - PolicyName: calls
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - {Effect: Allow, Action: ["logs:CreateLogStream", "logs:PutLogEvents"], Resource: !GetAtt ComputeTargetLogs.Arn}
              - Effect: Allow
                Action: states:DescribeExecution
                Resource: !Sub "arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:execution:${AWS::StackName}:*"
              - Effect: Allow
                Action: dynamodb:GetItem
                Resource: !GetAtt Table.Arn
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [run, lock, startups]}}
              - Effect: Allow
                Action: dynamodb:PutItem
                Resource: !GetAtt Table.Arn
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [run, claim]}}
              - Effect: Allow
                Action: dynamodb:UpdateItem
                Resource: !GetAtt Table.Arn
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [lock]}}
              - Effect: Allow
                Action: dynamodb:Query
                Resource: !GetAtt Table.Arn
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [samples, journal]}}

  ScaleService:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub "${AWS::StackName}-scale-service"
      CodeUri: ../target/lambda/scale-service/
      Timeout: 300
      Role: !GetAtt ScaleServiceRole.Arn
      LoggingConfig: {LogGroup: !Ref ScaleServiceLogs}
      Events:
        KeepActive: {Type: Schedule, Properties: {Schedule: rate(1 day), Input: '{"keepActive": true}'}}

  ScaleServiceLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: !Sub "/aws/lambda/${AWS::StackName}-scale-service"
      RetentionInDays: !Ref LogRetentionDays

  ScaleServiceRole:
    Type: AWS::IAM::Role
    Properties:
      RoleName: {"Fn::If": [Named, !Sub "${RoleNamePrefix}${AWS::Region}-scale-service", !Ref "AWS::NoValue"]}
      PermissionsBoundary: {"Fn::If": [Bounded, !Ref PermissionsBoundary, !Ref "AWS::NoValue"]}
      # member-role.yaml trusts the roles under this path.
      Path: !Sub "${RolePath}switchyard/${AWS::StackName}/"
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      Policies:
        - PolicyName: calls
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - {Effect: Allow, Action: ["logs:CreateLogStream", "logs:PutLogEvents"], Resource: !GetAtt ScaleServiceLogs.Arn}
              - Effect: Allow
                Action: states:DescribeExecution
                Resource: !Sub "arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:execution:${AWS::StackName}:*"
              - Effect: Allow
                Action: dynamodb:GetItem
                Resource: !GetAtt Table.Arn
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [run, journal, peer]}}
              - Effect: Allow
                Action: dynamodb:PutItem
                Resource: !GetAtt Table.Arn
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [run, journal, unanswered, claim]}}
              - Effect: Allow
                Action: dynamodb:UpdateItem
                Resource: !GetAtt Table.Arn
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [lock]}}
              - Effect: Allow
                Action: dynamodb:DeleteItem
                Resource: !GetAtt Table.Arn
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [unanswered]}}
              - Effect: Allow
                Action: dynamodb:Query
                Resource: !GetAtt Table.Arn
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [unanswered, claim]}}
              - Effect: Allow
                Action:
                  - ecs:DescribeServices
                  - eks:DescribeCluster
                  - autoscaling:DescribeAutoScalingGroups
                  - application-autoscaling:DescribeScalableTargets
                  - cloudwatch:DescribeAlarms
                  - application-autoscaling:DescribeScheduledActions
                  - autoscaling:DescribeScheduledActions
                Resource: "*"
              - Effect: Allow
                Action:
                  - ecs:UpdateService
                  - lambda:InvokeFunction
                  - autoscaling:UpdateAutoScalingGroup
                  - autoscaling:SuspendProcesses
                Resource: !Ref ManagedResources
              # A scalable target's ARN is opaque; AWS checks instead that the caller may update the service.
              - Effect: Allow
                Action: application-autoscaling:RegisterScalableTarget
                Resource: "*"
                Condition:
                  StringEquals:
                    application-autoscaling:service-namespace: ecs
                    application-autoscaling:scalable-dimension: ecs:service:DesiredCount
              # AWS tests the caller of RegisterScalableTarget for these. The role cannot use them by itself.
              - Effect: Allow
                Action: ["cloudwatch:PutMetricAlarm", "cloudwatch:DeleteAlarms"]
                Resource: "*"
                Condition: {StringEquals: {"aws:CalledViaLast": application-autoscaling.amazonaws.com}}
              - Effect: Allow
                Action: sts:AssumeRole
                Resource: !Ref ManagedResources
              # The same stack's table in both Regions.
              - Effect: Allow
                Action: dynamodb:GetItem
                Resource: !Sub "arn:${AWS::Partition}:dynamodb:*:${AWS::AccountId}:table/${AWS::StackName}"
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [lock]}}
              - Effect: Allow
                Action: lambda:InvokeFunction
                Resource: !Sub "arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:switchyard-eks-*:read"
              # ManagedResources lists hooks beside the relays' `write` aliases, and this role may call no hook.
              - Effect: Deny
                Action: lambda:InvokeFunction
                NotResource:
                  - !Sub "arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:switchyard-eks-*:read"
                  - !Sub "arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:switchyard-eks-*:write"

  PollTargetHealth:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub "${AWS::StackName}-poll-target-health"
      CodeUri: ../target/lambda/poll-target-health/
      Timeout: 900
      Role: !GetAtt PollTargetHealthRole.Arn
      LoggingConfig: {LogGroup: !Ref PollTargetHealthLogs}
      Events:
        KeepActive: {Type: Schedule, Properties: {Schedule: rate(1 day), Input: '{"keepActive": true}'}}

  PollTargetHealthLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: !Sub "/aws/lambda/${AWS::StackName}-poll-target-health"
      RetentionInDays: !Ref LogRetentionDays

  PollTargetHealthRole:
    Type: AWS::IAM::Role
    Properties:
      RoleName: {"Fn::If": [Named, !Sub "${RoleNamePrefix}${AWS::Region}-poll-target-health", !Ref "AWS::NoValue"]}
      PermissionsBoundary: {"Fn::If": [Bounded, !Ref PermissionsBoundary, !Ref "AWS::NoValue"]}
      Path: !Sub "${RolePath}switchyard/${AWS::StackName}/"
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      Policies:
        - PolicyName: calls
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - {Effect: Allow, Action: ["logs:CreateLogStream", "logs:PutLogEvents"], Resource: !GetAtt PollTargetHealthLogs.Arn}
              - Effect: Allow
                Action: states:DescribeExecution
                Resource: !Sub "arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:execution:${AWS::StackName}:*"
              - Effect: Allow
                Action: dynamodb:GetItem
                Resource: !GetAtt Table.Arn
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [run, zones, peer]}}
              - Effect: Allow
                Action: dynamodb:PutItem
                Resource: !GetAtt Table.Arn
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [run, claim]}}
              - Effect: Allow
                Action: dynamodb:UpdateItem
                Resource: !GetAtt Table.Arn
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [lock]}}
              - Effect: Allow
                Action: dynamodb:Query
                Resource: !GetAtt Table.Arn
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [unanswered, claim]}}
              - Effect: Allow
                Action:
                  - ecs:DescribeServices
                  - eks:DescribeCluster
                  - autoscaling:DescribeAutoScalingGroups
                  - autoscaling:DescribeScalingActivities
                  - ecs:ListTasks
                  - ecs:DescribeTasks
                  - ecs:DescribeContainerInstances
                  - elasticloadbalancing:DescribeTargetHealth
                  - elasticloadbalancing:DescribeTargetGroups
                  - elasticloadbalancing:DescribeLoadBalancers
                  - arc-zonal-shift:GetManagedResource
                  - application-autoscaling:DescribeScalableTargets
                  - ecs:DescribeTaskDefinition
                  - ecs:DescribeCapacityProviders
                  - ecs:DescribeServiceRevisions
                  - elasticloadbalancing:DescribeRules
                  - elasticloadbalancing:DescribeListeners
                Resource: "*"
              - Effect: Allow
                Action: sts:AssumeRole
                Resource: !Ref ManagedResources
              # The same stack's table in both Regions.
              - Effect: Allow
                Action: dynamodb:GetItem
                Resource: !Sub "arn:${AWS::Partition}:dynamodb:*:${AWS::AccountId}:table/${AWS::StackName}"
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [lock]}}
              - Effect: Allow
                Action: lambda:InvokeFunction
                Resource: !Sub "arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:switchyard-eks-*:read"

  StartZonalShift:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub "${AWS::StackName}-start-zonal-shift"
      CodeUri: ../target/lambda/start-zonal-shift/
      Timeout: 900
      Role: !GetAtt StartZonalShiftRole.Arn
      LoggingConfig: {LogGroup: !Ref StartZonalShiftLogs}
      Events:
        KeepActive: {Type: Schedule, Properties: {Schedule: rate(1 day), Input: '{"keepActive": true}'}}

  StartZonalShiftLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: !Sub "/aws/lambda/${AWS::StackName}-start-zonal-shift"
      RetentionInDays: !Ref LogRetentionDays

  StartZonalShiftRole:
    Type: AWS::IAM::Role
    Properties:
      RoleName: {"Fn::If": [Named, !Sub "${RoleNamePrefix}${AWS::Region}-start-zonal-shift", !Ref "AWS::NoValue"]}
      PermissionsBoundary: {"Fn::If": [Bounded, !Ref PermissionsBoundary, !Ref "AWS::NoValue"]}
      Path: !Sub "${RolePath}switchyard/${AWS::StackName}/"
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      Policies:
        - PolicyName: calls
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - {Effect: Allow, Action: ["logs:CreateLogStream", "logs:PutLogEvents"], Resource: !GetAtt StartZonalShiftLogs.Arn}
              - Effect: Allow
                Action: dynamodb:GetItem
                Resource: !GetAtt Table.Arn
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [run, lock, zones, shift]}}
              - Effect: Allow
                Action: dynamodb:PutItem
                Resource: !GetAtt Table.Arn
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [run, shift, unanswered]}}
              - Effect: Allow
                Action: dynamodb:UpdateItem
                Resource: !GetAtt Table.Arn
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [lock]}}
              - Effect: Allow
                Action: dynamodb:DeleteItem
                Resource: !GetAtt Table.Arn
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [unanswered]}}
              - Effect: Allow
                Action: dynamodb:Query
                Resource: !GetAtt Table.Arn
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [unanswered, shift]}}
              - Effect: Allow
                Action:
                  - ecs:DescribeServices
                  - autoscaling:DescribeAutoScalingGroups
                  - elasticloadbalancing:DescribeTargetHealth
                  - ecs:DescribeServiceRevisions
                  - elasticloadbalancing:DescribeTargetGroups
                  - elasticloadbalancing:DescribeLoadBalancers
                  - arc-zonal-shift:GetManagedResource
                Resource: "*"
              - Effect: Allow
                Action:
                  - arc-zonal-shift:StartZonalShift
                  - arc-zonal-shift:UpdateZonalShift
                Resource: "*"
                Condition: {StringLike: {"arc-zonal-shift:ResourceIdentifier": !Ref ManagedResources}}
              - Effect: Allow
                Action: sts:AssumeRole
                Resource: !Ref ManagedResources

  EndZonalShift:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub "${AWS::StackName}-end-zonal-shift"
      CodeUri: ../target/lambda/end-zonal-shift/
      Timeout: 900
      Role: !GetAtt EndZonalShiftRole.Arn
      LoggingConfig: {LogGroup: !Ref EndZonalShiftLogs}
      Events:
        KeepActive: {Type: Schedule, Properties: {Schedule: rate(1 day), Input: '{"keepActive": true}'}}

  EndZonalShiftLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: !Sub "/aws/lambda/${AWS::StackName}-end-zonal-shift"
      RetentionInDays: !Ref LogRetentionDays

  EndZonalShiftRole:
    Type: AWS::IAM::Role
    Properties:
      RoleName: {"Fn::If": [Named, !Sub "${RoleNamePrefix}${AWS::Region}-end-zonal-shift", !Ref "AWS::NoValue"]}
      PermissionsBoundary: {"Fn::If": [Bounded, !Ref PermissionsBoundary, !Ref "AWS::NoValue"]}
      Path: !Sub "${RolePath}switchyard/${AWS::StackName}/"
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      Policies:
        - PolicyName: calls
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - {Effect: Allow, Action: ["logs:CreateLogStream", "logs:PutLogEvents"], Resource: !GetAtt EndZonalShiftLogs.Arn}
              - Effect: Allow
                Action: dynamodb:GetItem
                Resource: !GetAtt Table.Arn
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [run, lock, shift, zones]}}
              - Effect: Allow
                Action: dynamodb:PutItem
                Resource: !GetAtt Table.Arn
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [run, shift, unanswered]}}
              - Effect: Allow
                Action: dynamodb:UpdateItem
                Resource: !GetAtt Table.Arn
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [lock]}}
              - Effect: Allow
                Action: dynamodb:DeleteItem
                Resource: !GetAtt Table.Arn
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [shift, unanswered]}}
              - Effect: Allow
                Action: dynamodb:Query
                Resource: !GetAtt Table.Arn
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [unanswered, shift]}}
              - Effect: Allow
                Action:
                  - ecs:DescribeServices
                  - autoscaling:DescribeAutoScalingGroups
                  - ecs:ListTasks
                  - ecs:DescribeTasks
                  - ecs:DescribeContainerInstances
                  - elasticloadbalancing:DescribeTargetHealth
                  - ecs:DescribeServiceRevisions
                  - elasticloadbalancing:DescribeTargetGroups
                  - elasticloadbalancing:DescribeLoadBalancers
                  - arc-zonal-shift:GetManagedResource
                  - elasticloadbalancing:DescribeTargetGroupAttributes
                  - elasticloadbalancing:DescribeLoadBalancerAttributes
                Resource: "*"
              - Effect: Allow
                Action:
                  - arc-zonal-shift:CancelZonalShift
                  - arc-zonal-shift:UpdateZonalShift
                Resource: "*"
                Condition: {StringLike: {"arc-zonal-shift:ResourceIdentifier": !Ref ManagedResources}}
              - Effect: Allow
                Action: sts:AssumeRole
                Resource: !Ref ManagedResources

  RestoreCapacity:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub "${AWS::StackName}-restore-capacity"
      CodeUri: ../target/lambda/restore-capacity/
      Timeout: 300
      Role: !GetAtt RestoreCapacityRole.Arn
      LoggingConfig: {LogGroup: !Ref RestoreCapacityLogs}
      Events:
        KeepActive: {Type: Schedule, Properties: {Schedule: rate(1 day), Input: '{"keepActive": true}'}}

  RestoreCapacityLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: !Sub "/aws/lambda/${AWS::StackName}-restore-capacity"
      RetentionInDays: !Ref LogRetentionDays

  RestoreCapacityRole:
    Type: AWS::IAM::Role
    Properties:
      RoleName: {"Fn::If": [Named, !Sub "${RoleNamePrefix}${AWS::Region}-restore-capacity", !Ref "AWS::NoValue"]}
      PermissionsBoundary: {"Fn::If": [Bounded, !Ref PermissionsBoundary, !Ref "AWS::NoValue"]}
      Path: !Sub "${RolePath}switchyard/${AWS::StackName}/"
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      Policies:
        - PolicyName: calls
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - {Effect: Allow, Action: ["logs:CreateLogStream", "logs:PutLogEvents"], Resource: !GetAtt RestoreCapacityLogs.Arn}
              # To ask which Region is live, before any count is lowered.
              - Effect: Allow
                Action: lambda:InvokeFunction
                Resource: !Sub "arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-check-plan"
              - Effect: Allow
                Action: dynamodb:GetItem
                Resource: !GetAtt Table.Arn
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [run, lock, journal, plan]}}
              - Effect: Allow
                Action: dynamodb:PutItem
                Resource: !GetAtt Table.Arn
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [run, journal, unanswered]}}
              - Effect: Allow
                Action: dynamodb:UpdateItem
                Resource: !GetAtt Table.Arn
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [lock]}}
              - Effect: Allow
                Action: dynamodb:Query
                Resource: !GetAtt Table.Arn
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [journal, shift, unanswered, run, plan]}}
              - Effect: Allow
                Action: dynamodb:DeleteItem
                Resource: !GetAtt Table.Arn
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [unanswered]}}
              - Effect: Allow
                Action:
                  - ecs:DescribeServices
                  - eks:DescribeCluster
                  - autoscaling:DescribeAutoScalingGroups
                  - application-autoscaling:DescribeScalableTargets
                  - ecs:DescribeServiceRevisions
                  - elasticloadbalancing:DescribeTargetGroups
                  - arc-zonal-shift:GetManagedResource
                  - cloudwatch:DescribeAlarms
                  - autoscaling:DescribeScalingActivities
                Resource: "*"
              - Effect: Allow
                Action:
                  - ecs:UpdateService
                  - lambda:InvokeFunction
                  - autoscaling:UpdateAutoScalingGroup
                  - autoscaling:ResumeProcesses
                Resource: !Ref ManagedResources
              # A scalable target's ARN is opaque; AWS checks instead that the caller may update the service.
              - Effect: Allow
                Action: application-autoscaling:RegisterScalableTarget
                Resource: "*"
                Condition:
                  StringEquals:
                    application-autoscaling:service-namespace: ecs
                    application-autoscaling:scalable-dimension: ecs:service:DesiredCount
              # AWS tests the caller of RegisterScalableTarget for these. The role cannot use them by itself.
              - Effect: Allow
                Action: ["cloudwatch:PutMetricAlarm", "cloudwatch:DeleteAlarms"]
                Resource: "*"
                Condition: {StringEquals: {"aws:CalledViaLast": application-autoscaling.amazonaws.com}}
              - Effect: Allow
                Action: sts:AssumeRole
                Resource: !Ref ManagedResources
              - Effect: Allow
                Action: lambda:InvokeFunction
                Resource: !Sub "arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:switchyard-eks-*:read"
              # ManagedResources lists hooks beside the relays' `write` aliases, and this role may call no hook.
              - Effect: Deny
                Action: lambda:InvokeFunction
                NotResource:
                  - !Sub "arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:switchyard-eks-*:read"
                  - !Sub "arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:switchyard-eks-*:write"
                  - !Sub "arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-check-plan"

  CallHook:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub "${AWS::StackName}-call-hook"
      CodeUri: ../target/lambda/call-hook/
      Timeout: 900
      Role: !GetAtt CallHookRole.Arn
      LoggingConfig: {LogGroup: !Ref CallHookLogs}
      Events:
        KeepActive: {Type: Schedule, Properties: {Schedule: rate(1 day), Input: '{"keepActive": true}'}}

  CallHookLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: !Sub "/aws/lambda/${AWS::StackName}-call-hook"
      RetentionInDays: !Ref LogRetentionDays

  CallHookRole:
    Type: AWS::IAM::Role
    Properties:
      RoleName: {"Fn::If": [Named, !Sub "${RoleNamePrefix}${AWS::Region}-call-hook", !Ref "AWS::NoValue"]}
      PermissionsBoundary: {"Fn::If": [Bounded, !Ref PermissionsBoundary, !Ref "AWS::NoValue"]}
      Path: !Sub "${RolePath}switchyard/${AWS::StackName}/"
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      Policies:
        - PolicyName: calls
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - {Effect: Allow, Action: ["logs:CreateLogStream", "logs:PutLogEvents"], Resource: !GetAtt CallHookLogs.Arn}
              - Effect: Allow
                Action: states:DescribeExecution
                Resource: !Sub "arn:${AWS::Partition}:states:*:${AWS::AccountId}:execution:${AWS::StackName}:*"
              - Effect: Allow
                Action: dynamodb:GetItem
                Resource: !GetAtt Table.Arn
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [hook, peer, dns]}}
              - Effect: Allow
                Action: dynamodb:PutItem
                Resource: !GetAtt Table.Arn
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [run, hook, lock]}}
              - Effect: Allow
                Action: dynamodb:UpdateItem
                Resource: !GetAtt Table.Arn
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [lock]}}
              - Effect: Allow
                Action: ["lambda:InvokeFunction", "lambda:GetFunctionConfiguration"]
                Resource: !Ref ManagedResources
              - Effect: Allow
                Action: sts:AssumeRole
                Resource: !Ref ManagedResources
              # The same stack's table in both Regions.
              - Effect: Allow
                Action: dynamodb:GetItem
                Resource: !Sub "arn:${AWS::Partition}:dynamodb:*:${AWS::AccountId}:table/${AWS::StackName}"
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [lock, run]}}
              - Effect: Allow
                Action: dynamodb:Query
                Resource: !Sub "arn:${AWS::Partition}:dynamodb:*:${AWS::AccountId}:table/${AWS::StackName}"
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [run]}}
              - Effect: Allow
                Action: lambda:InvokeFunction
                Resource: !Sub "arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-check-plan"
              # ManagedResources lists these too, and they are not hooks.
              - Effect: Deny
                Action: lambda:InvokeFunction
                Resource: !Sub "arn:${AWS::Partition}:lambda:*:${AWS::AccountId}:function:switchyard-eks-*:write"

  PollApproval:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub "${AWS::StackName}-poll-approval"
      CodeUri: ../target/lambda/poll-approval/
      Timeout: 60
      Role: !GetAtt PollApprovalRole.Arn
      LoggingConfig: {LogGroup: !Ref PollApprovalLogs}
      Events:
        KeepActive: {Type: Schedule, Properties: {Schedule: rate(1 day), Input: '{"keepActive": true}'}}

  PollApprovalLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: !Sub "/aws/lambda/${AWS::StackName}-poll-approval"
      RetentionInDays: !Ref LogRetentionDays

  PollApprovalRole:
    Type: AWS::IAM::Role
    Properties:
      RoleName: {"Fn::If": [Named, !Sub "${RoleNamePrefix}${AWS::Region}-approvals", !Ref "AWS::NoValue"]}
      PermissionsBoundary: {"Fn::If": [Bounded, !Ref PermissionsBoundary, !Ref "AWS::NoValue"]}
      Path: {"Fn::If": [HasPath, !Ref RolePath, !Ref "AWS::NoValue"]}
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      Policies:
        - PolicyName: calls
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - {Effect: Allow, Action: ["logs:CreateLogStream", "logs:PutLogEvents"], Resource: !GetAtt PollApprovalLogs.Arn}
              - Effect: Allow
                Action: dynamodb:Query
                Resource: !GetAtt Table.Arn
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [run]}}
              - Effect: Allow
                Action: states:DescribeExecution
                Resource: !Sub "arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:execution:${AWS::StackName}:*"
              - Effect: Allow
                Action: dynamodb:GetItem
                Resource: !GetAtt Table.Arn
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [run, answer, noticed, peer]}}
              - Effect: Allow
                Action: dynamodb:PutItem
                Resource: !GetAtt Table.Arn
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [run, noticed, problem]}}
              - Effect: Allow
                Action: dynamodb:UpdateItem
                Resource: !GetAtt Table.Arn
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [lock]}}
              - Effect: Allow
                Action: sns:Publish
                Resource: !Ref Topic
              # The same stack's table in both Regions.
              - Effect: Allow
                Action: dynamodb:GetItem
                Resource: !Sub "arn:${AWS::Partition}:dynamodb:*:${AWS::AccountId}:table/${AWS::StackName}"
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [lock]}}
              - Effect: Allow
                Action: lambda:InvokeFunction
                Resource: !Sub "arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-check-plan"

  SwitchTraffic:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub "${AWS::StackName}-switch-traffic"
      CodeUri: ../target/lambda/switch-traffic/
      Timeout: 180
      MemorySize: 256
      Role: !GetAtt SwitchTrafficRole.Arn
      LoggingConfig: {LogGroup: !Ref SwitchTrafficLogs}
      EventInvokeConfig: {MaximumRetryAttempts: 0, MaximumEventAgeInSeconds: 60}
      Events:
        Schedule:
          Type: Schedule
          Properties:
            Schedule: rate(1 minute)
        KeepActive: {Type: Schedule, Properties: {Schedule: rate(1 day), Input: '{"keepActive": true}'}}

  SwitchTrafficLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: !Sub "/aws/lambda/${AWS::StackName}-switch-traffic"
      RetentionInDays: !Ref LogRetentionDays

  SwitchTrafficRole:
    Type: AWS::IAM::Role
    Properties:
      RoleName: {"Fn::If": [Named, !Sub "${RoleNamePrefix}${AWS::Region}-switch-traffic", !Ref "AWS::NoValue"]}
      PermissionsBoundary: {"Fn::If": [Bounded, !Ref PermissionsBoundary, !Ref "AWS::NoValue"]}
      Path: !Sub "${RolePath}switchyard/${AWS::StackName}/"
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      Policies:
        - PolicyName: calls
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - {Effect: Allow, Action: ["logs:CreateLogStream", "logs:PutLogEvents"], Resource: !GetAtt SwitchTrafficLogs.Arn}
              - Effect: Allow
                Action: states:DescribeExecution
                Resource: !Sub "arn:${AWS::Partition}:states:*:${AWS::AccountId}:execution:${AWS::StackName}:*"
              - Effect: Allow
                Action: dynamodb:GetItem
                Resource: !GetAtt Table.Arn
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [dns, cluster, peer, samples, problem]}}
              - Effect: Allow
                Action: dynamodb:PutItem
                Resource: !GetAtt Table.Arn
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [run, intent, lock, work, problem]}}
              - Effect: Allow
                Action: dynamodb:UpdateItem
                Resource: !GetAtt Table.Arn
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [lock]}}
              - Effect: Allow
                Action:
                  - cloudwatch:DescribeAlarms
                  - ecs:DescribeServices
                  - eks:DescribeCluster
                  - ecs:ListTasks
                  - ecs:DescribeTasks
                  - application-autoscaling:DescribeScalableTargets
                  - lambda:GetEventSourceMapping
                  - events:DescribeRule
                Resource: "*"
              - Effect: Allow
                Action:
                  - sts:AssumeRole
                  - ecs:UpdateService
                  - lambda:InvokeFunction
                  - lambda:UpdateEventSourceMapping
                  - events:EnableRule
                  - events:DisableRule
                  - route53-recovery-cluster:UpdateRoutingControlStates
                Resource: !Ref ManagedResources
              # A denial, because the role has no room for another copy of ManagedResources.
              - Effect: Deny
                Action: route53-recovery-cluster:UpdateRoutingControlStates
                Resource: "*"
                Condition: {Bool: {"route53-recovery-cluster:AllowSafetyRulesOverrides": "true"}}
              # A scalable target's ARN is opaque; AWS checks instead that the caller may update the service.
              - Effect: Allow
                Action: application-autoscaling:RegisterScalableTarget
                Resource: "*"
                Condition:
                  StringEquals:
                    application-autoscaling:service-namespace: ecs
                    application-autoscaling:scalable-dimension: ecs:service:DesiredCount
              # AWS tests the caller of RegisterScalableTarget for these. The role cannot use them by itself.
              - Effect: Allow
                Action: ["cloudwatch:PutMetricAlarm", "cloudwatch:DeleteAlarms"]
                Resource: "*"
                Condition: {StringEquals: {"aws:CalledViaLast": application-autoscaling.amazonaws.com}}
              - Effect: Allow
                Action: dynamodb:Query
                Resource: !GetAtt Table.Arn
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [plan]}}
              # The same stack's table, and its flags, in both Regions.
              - Effect: Allow
                Action: dynamodb:GetItem
                Resource: !Sub "arn:${AWS::Partition}:dynamodb:*:${AWS::AccountId}:table/${AWS::StackName}"
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [lock, run, intent, work]}}
              - Effect: Allow
                Action: ["s3:GetObject", "s3:PutObject"]
                Resource: !Sub "arn:${AWS::Partition}:s3:::switchyard-flags-${AWS::AccountId}-*/${AWS::StackName}/*"
              # Without this, S3 answers a read of a missing flag with "denied".
              - Effect: Allow
                Action: s3:ListBucket
                Resource: !Sub "arn:${AWS::Partition}:s3:::switchyard-flags-${AWS::AccountId}-*"
              - Effect: Allow
                Action: route53-recovery-cluster:GetRoutingControlState
                Resource: !Sub "arn:${AWS::Partition}:route53-recovery-control::${AWS::AccountId}:*"
              - Effect: Allow
                Action: sns:Publish
                Resource: !Ref Topic
              - Effect: Allow
                Action: dynamodb:Query
                Resource: !Sub "arn:${AWS::Partition}:dynamodb:*:${AWS::AccountId}:table/${AWS::StackName}"
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [run, work]}}
              - Effect: Allow
                Action: lambda:InvokeFunction
                Resource: !Sub "arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-check-plan"
              # To see where the writer is.
              - Effect: Allow
                Action: ["rds:DescribeGlobalClusters", "rds:DescribeDBInstances"]
                Resource: "*"
              - Effect: Allow
                Action: lambda:InvokeFunction
                Resource: !Sub "arn:${AWS::Partition}:lambda:*:${AWS::AccountId}:function:switchyard-eks-*:read"
              # ManagedResources lists hooks beside the relays' `write` aliases, and this role may call no hook.
              - Effect: Deny
                Action: lambda:InvokeFunction
                NotResource:
                  - !Sub "arn:${AWS::Partition}:lambda:*:${AWS::AccountId}:function:switchyard-eks-*:read"
                  - !Sub "arn:${AWS::Partition}:lambda:*:${AWS::AccountId}:function:switchyard-eks-*:write"
                  - !Sub "arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-check-plan"

  StartBranches:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub "${AWS::StackName}-start-branches"
      CodeUri: ../target/lambda/start-branches/
      Timeout: 120
      Role: !GetAtt StartBranchesRole.Arn
      LoggingConfig: {LogGroup: !Ref StartBranchesLogs}
      Events:
        KeepActive: {Type: Schedule, Properties: {Schedule: rate(1 day), Input: '{"keepActive": true}'}}

  StartBranchesLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: !Sub "/aws/lambda/${AWS::StackName}-start-branches"
      RetentionInDays: !Ref LogRetentionDays

  StartBranchesRole:
    Type: AWS::IAM::Role
    Properties:
      RoleName: {"Fn::If": [Named, !Sub "${RoleNamePrefix}${AWS::Region}-start-branches", !Ref "AWS::NoValue"]}
      PermissionsBoundary: {"Fn::If": [Bounded, !Ref PermissionsBoundary, !Ref "AWS::NoValue"]}
      Path: {"Fn::If": [HasPath, !Ref RolePath, !Ref "AWS::NoValue"]}
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      Policies:
        - PolicyName: calls
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - {Effect: Allow, Action: ["logs:CreateLogStream", "logs:PutLogEvents"], Resource: !GetAtt StartBranchesLogs.Arn}
              - Effect: Allow
                Action: dynamodb:GetItem
                Resource: !GetAtt Table.Arn
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [run, peer]}}
              - Effect: Allow
                Action: dynamodb:PutItem
                Resource: !GetAtt Table.Arn
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [run, problem]}}
              - Effect: Allow
                Action: dynamodb:Query
                Resource: !GetAtt Table.Arn
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [run]}}
              - Effect: Allow
                Action: dynamodb:UpdateItem
                Resource: !GetAtt Table.Arn
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [lock]}}
              - Effect: Allow
                Action: states:DescribeExecution
                Resource: !Sub "arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:execution:${AWS::StackName}:*"
              - Effect: Allow
                Action: states:StartExecution
                Resource: !Sub "arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:stateMachine:${AWS::StackName}"
              - Effect: Allow
                Action: sns:Publish
                Resource: !Ref Topic
              # The same stack's table in both Regions.
              - Effect: Allow
                Action: dynamodb:GetItem
                Resource: !Sub "arn:${AWS::Partition}:dynamodb:*:${AWS::AccountId}:table/${AWS::StackName}"
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [lock]}}

  SwitchDatabase:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub "${AWS::StackName}-switch-database"
      CodeUri: ../target/lambda/switch-database/
      Timeout: 180
      Role: !GetAtt SwitchDatabaseRole.Arn
      LoggingConfig: {LogGroup: !Ref SwitchDatabaseLogs}
      Events:
        KeepActive: {Type: Schedule, Properties: {Schedule: rate(1 day), Input: '{"keepActive": true}'}}

  SwitchDatabaseLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: !Sub "/aws/lambda/${AWS::StackName}-switch-database"
      RetentionInDays: !Ref LogRetentionDays

  SwitchDatabaseRole:
    Type: AWS::IAM::Role
    Properties:
      RoleName: {"Fn::If": [Named, !Sub "${RoleNamePrefix}${AWS::Region}-switch-database", !Ref "AWS::NoValue"]}
      PermissionsBoundary: {"Fn::If": [Bounded, !Ref PermissionsBoundary, !Ref "AWS::NoValue"]}
      Path: !Sub "${RolePath}switchyard/${AWS::StackName}/"
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      Policies:
        - PolicyName: calls
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - {Effect: Allow, Action: ["logs:CreateLogStream", "logs:PutLogEvents"], Resource: !GetAtt SwitchDatabaseLogs.Arn}
              - Effect: Allow
                Action: states:DescribeExecution
                Resource: !Sub "arn:${AWS::Partition}:states:*:${AWS::AccountId}:execution:${AWS::StackName}:*"
              - Effect: Allow
                Action: dynamodb:GetItem
                Resource: !GetAtt Table.Arn
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [intent, peer, dns]}}
              - Effect: Allow
                Action: dynamodb:PutItem
                Resource: !GetAtt Table.Arn
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [run, intent, lock]}}
              - Effect: Allow
                Action: dynamodb:UpdateItem
                Resource: !GetAtt Table.Arn
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [lock]}}
              - Effect: Allow
                Action:
                  - rds:DescribeGlobalClusters
                  - rds:DescribeDBClusters
                  - rds:DescribeDBInstances
                  - rds:DescribePendingMaintenanceActions
                  - cloudwatch:GetMetricData
                Resource: "*"
              - Effect: Allow
                Action:
                  - rds:SwitchoverGlobalCluster
                  - rds:FailoverGlobalCluster
                  - rds:PromoteReadReplica
                Resource: !Ref ManagedResources
              - Effect: Allow
                Action: sts:AssumeRole
                Resource: !Ref ManagedResources
              # The same stack's table in both Regions.
              - Effect: Allow
                Action: dynamodb:GetItem
                Resource: !Sub "arn:${AWS::Partition}:dynamodb:*:${AWS::AccountId}:table/${AWS::StackName}"
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [lock, run, intent]}}
              - Effect: Allow
                Action: dynamodb:Query
                Resource: !Sub "arn:${AWS::Partition}:dynamodb:*:${AWS::AccountId}:table/${AWS::StackName}"
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [run]}}
              - Effect: Allow
                Action: lambda:InvokeFunction
                Resource: !Sub "arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-check-plan"

  RunPlan:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub "${AWS::StackName}-run-plan"
      CodeUri: ../target/lambda/run-plan/
      # It may wait for check-plan to read a large fleet.
      Timeout: 240
      Role: !GetAtt RunPlanRole.Arn
      LoggingConfig: {LogGroup: !Ref RunPlanLogs}
      Events:
        KeepActive: {Type: Schedule, Properties: {Schedule: rate(1 day), Input: '{"keepActive": true}'}}

  RunPlanLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: !Sub "/aws/lambda/${AWS::StackName}-run-plan"
      RetentionInDays: !Ref LogRetentionDays

  RunPlanRole:
    Type: AWS::IAM::Role
    Properties:
      RoleName: {"Fn::If": [Named, !Sub "${RoleNamePrefix}${AWS::Region}-run-plan", !Ref "AWS::NoValue"]}
      PermissionsBoundary: {"Fn::If": [Bounded, !Ref PermissionsBoundary, !Ref "AWS::NoValue"]}
      Path: {"Fn::If": [HasPath, !Ref RolePath, !Ref "AWS::NoValue"]}
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      Policies:
        - PolicyName: calls
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - {Effect: Allow, Action: ["logs:CreateLogStream", "logs:PutLogEvents"], Resource: !GetAtt RunPlanLogs.Arn}
              - Effect: Allow
                Action: dynamodb:GetItem
                Resource: !GetAtt Table.Arn
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [run-name, peer, dns]}}
              - Effect: Allow
                Action: dynamodb:PutItem
                Resource: !GetAtt Table.Arn
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [run, lock]}}
              - Effect: Allow
                Action: dynamodb:UpdateItem
                Resource: !GetAtt Table.Arn
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [lock]}}
              - Effect: Allow
                Action: dynamodb:Query
                Resource: !GetAtt Table.Arn
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [plan]}}
              - Effect: Allow
                Action: states:DescribeExecution
                Resource: !Sub "arn:${AWS::Partition}:states:*:${AWS::AccountId}:execution:${AWS::StackName}:*"
              - Effect: Allow
                Action: states:StartExecution
                Resource: !Sub "arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:stateMachine:${AWS::StackName}"
              - Effect: Allow
                Action: lambda:InvokeFunction
                Resource: !Sub "arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-check-plan"
              # The same stack's table in both Regions.
              - Effect: Allow
                Action: dynamodb:GetItem
                Resource: !Sub "arn:${AWS::Partition}:dynamodb:*:${AWS::AccountId}:table/${AWS::StackName}"
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [lock, run]}}
              - Effect: Allow
                Action: dynamodb:Query
                Resource: !Sub "arn:${AWS::Partition}:dynamodb:*:${AWS::AccountId}:table/${AWS::StackName}"
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [run]}}

  CloseRun:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub "${AWS::StackName}-close-run"
      CodeUri: ../target/lambda/close-run/
      Timeout: 60
      Role: !GetAtt CloseRunRole.Arn
      LoggingConfig: {LogGroup: !Ref CloseRunLogs}
      DeadLetterQueue: {Type: SQS, TargetArn: !GetAtt DeadLetters.Arn}
      Events:
        KeepActive: {Type: Schedule, Properties: {Schedule: rate(1 day), Input: '{"keepActive": true}'}}

  CloseRunLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: !Sub "/aws/lambda/${AWS::StackName}-close-run"
      RetentionInDays: !Ref LogRetentionDays

  CloseRunRole:
    Type: AWS::IAM::Role
    Properties:
      RoleName: {"Fn::If": [Named, !Sub "${RoleNamePrefix}${AWS::Region}-close-run", !Ref "AWS::NoValue"]}
      PermissionsBoundary: {"Fn::If": [Bounded, !Ref PermissionsBoundary, !Ref "AWS::NoValue"]}
      Path: {"Fn::If": [HasPath, !Ref RolePath, !Ref "AWS::NoValue"]}
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      Policies:
        - PolicyName: calls
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - {Effect: Allow, Action: ["logs:CreateLogStream", "logs:PutLogEvents"], Resource: !GetAtt CloseRunLogs.Arn}
              - Effect: Allow
                Action: dynamodb:Query
                Resource: !GetAtt Table.Arn
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [run, plan]}}
              - Effect: Allow
                Action: dynamodb:GetItem
                Resource: !GetAtt Table.Arn
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [run, run-name, startups, peer, problem]}}
              - Effect: Allow
                Action: dynamodb:PutItem
                Resource: !GetAtt Table.Arn
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [run, lock, startups, problem]}}
              # For the runs that the `plan` steps of a stopped run had started.
              - Effect: Allow
                Action: ["states:DescribeExecution", "states:StopExecution"]
                Resource: !Sub "arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:execution:${AWS::StackName}:*"
              - Effect: Allow
                Action: sns:Publish
                Resource: !Ref Topic
              - Effect: Allow
                Action: sqs:SendMessage
                Resource: !GetAtt DeadLetters.Arn
              # The same stack's table in both Regions.
              - Effect: Allow
                Action: dynamodb:GetItem
                Resource: !Sub "arn:${AWS::Partition}:dynamodb:*:${AWS::AccountId}:table/${AWS::StackName}"
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [lock]}}
              - Effect: Allow
                Action: lambda:InvokeFunction
                Resource: !Sub "arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-check-plan"

  SampleCapacity:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub "${AWS::StackName}-sample-capacity"
      CodeUri: ../target/lambda/sample-capacity/
      Timeout: 300
      MemorySize: 256
      Role: !GetAtt SampleCapacityRole.Arn
      LoggingConfig: {LogGroup: !Ref SampleCapacityLogs}
      EventInvokeConfig: {MaximumRetryAttempts: 0, MaximumEventAgeInSeconds: 60}
      Events:
        Schedule:
          Type: Schedule
          Properties:
            Schedule: rate(1 minute)

  SampleCapacityLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: !Sub "/aws/lambda/${AWS::StackName}-sample-capacity"
      RetentionInDays: !Ref LogRetentionDays

  SampleCapacityRole:
    Type: AWS::IAM::Role
    Properties:
      RoleName: {"Fn::If": [Named, !Sub "${RoleNamePrefix}${AWS::Region}-sample-capacity", !Ref "AWS::NoValue"]}
      PermissionsBoundary: {"Fn::If": [Bounded, !Ref PermissionsBoundary, !Ref "AWS::NoValue"]}
      Path: !Sub "${RolePath}switchyard/${AWS::StackName}/"
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      Policies:
        - PolicyName: calls
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - {Effect: Allow, Action: ["logs:CreateLogStream", "logs:PutLogEvents"], Resource: !GetAtt SampleCapacityLogs.Arn}
              - Effect: Allow
                Action: dynamodb:GetItem
                Resource: !GetAtt Table.Arn
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [run, lock, samples, zones, peer, cluster]}}
              - Effect: Allow
                Action: dynamodb:PutItem
                Resource: !GetAtt Table.Arn
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [run, samples, zones, peer, cluster]}}
              - Effect: Allow
                Action: dynamodb:UpdateItem
                Resource: !GetAtt Table.Arn
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [lock]}}
              - Effect: Allow
                Action: dynamodb:Query
                Resource: !GetAtt Table.Arn
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [plan, samples]}}
              # The same stack's table in the other Region.
              - Effect: Allow
                Action: dynamodb:GetItem
                Resource: !Sub "arn:${AWS::Partition}:dynamodb:*:${AWS::AccountId}:table/${AWS::StackName}"
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [lock, plan]}}
              - Effect: Allow
                Action: dynamodb:Query
                Resource: !Sub "arn:${AWS::Partition}:dynamodb:*:${AWS::AccountId}:table/${AWS::StackName}"
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [journal]}}
              - Effect: Allow
                Action: states:DescribeExecution
                Resource: !Sub "arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:execution:${AWS::StackName}:*"
              - Effect: Allow
                Action:
                  - ecs:DescribeServices
                  - eks:DescribeCluster
                  - autoscaling:DescribeAutoScalingGroups
                  - cloudwatch:GetMetricData
                  - ec2:DescribeAvailabilityZones
                  - application-autoscaling:DescribeScalableTargets
                Resource: "*"
              - Effect: Allow
                Action: sts:AssumeRole
                Resource: !Ref ManagedResources
              - Effect: Allow
                Action: route53-recovery-control-config:DescribeControlPanel
                Resource: !Sub "arn:${AWS::Partition}:route53-recovery-control::${AWS::AccountId}:*"
              # A cluster that is shared with this account has its owner's account in its ARN.
              - Effect: Allow
                Action: route53-recovery-control-config:DescribeCluster
                Resource: !Sub "arn:${AWS::Partition}:route53-recovery-control::*:cluster/*"
              - Effect: Allow
                Action: lambda:InvokeFunction
                Resource: !Sub "arn:${AWS::Partition}:lambda:*:${AWS::AccountId}:function:switchyard-eks-*:read"

  KeepFloor:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub "${AWS::StackName}-keep-floor"
      CodeUri: ../target/lambda/keep-floor/
      Timeout: 300
      MemorySize: 256
      RecursiveLoop: Terminate
      Role: !GetAtt KeepFloorRole.Arn
      LoggingConfig: {LogGroup: !Ref KeepFloorLogs}
      EventInvokeConfig: {MaximumRetryAttempts: 0, MaximumEventAgeInSeconds: 60}
      Events:
        Schedule:
          Type: Schedule
          Properties:
            Schedule: rate(1 minute)

  KeepFloorLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: !Sub "/aws/lambda/${AWS::StackName}-keep-floor"
      RetentionInDays: !Ref LogRetentionDays

  KeepFloorRole:
    Type: AWS::IAM::Role
    Properties:
      RoleName: {"Fn::If": [Named, !Sub "${RoleNamePrefix}${AWS::Region}-keep-floor", !Ref "AWS::NoValue"]}
      PermissionsBoundary: {"Fn::If": [Bounded, !Ref PermissionsBoundary, !Ref "AWS::NoValue"]}
      Path: !Sub "${RolePath}switchyard/${AWS::StackName}/"
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      Policies:
        - PolicyName: calls
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - {Effect: Allow, Action: ["logs:CreateLogStream", "logs:PutLogEvents"], Resource: !GetAtt KeepFloorLogs.Arn}
              - Effect: Allow
                Action: states:StartExecution
                Resource: !Sub "arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:stateMachine:${AWS::StackName}"
              - Effect: Allow
                Action: states:DescribeExecution
                Resource: !Sub "arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:execution:${AWS::StackName}:*"
              - Effect: Allow
                Action: dynamodb:GetItem
                Resource: !GetAtt Table.Arn
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [plan, journal, zones, lock]}}
              - Effect: Allow
                Action: dynamodb:PutItem
                Resource: !GetAtt Table.Arn
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [journal, unanswered, problem]}}
              - Effect: Allow
                Action: dynamodb:DeleteItem
                Resource: !GetAtt Table.Arn
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [unanswered]}}
              - Effect: Allow
                Action: dynamodb:Query
                Resource: !GetAtt Table.Arn
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [plan, journal, unanswered]}}
              - Effect: Allow
                Action: sns:Publish
                Resource: !Ref Topic
              - Effect: Allow
                Action:
                  - ecs:DescribeServices
                  - eks:DescribeCluster
                  - autoscaling:DescribeAutoScalingGroups
                  - application-autoscaling:DescribeScalableTargets
                  - cloudwatch:DescribeAlarms
                  - application-autoscaling:DescribeScheduledActions
                  - autoscaling:DescribeScheduledActions
                  - ecs:ListTasks
                  - ecs:DescribeTasks
                  - ecs:DescribeContainerInstances
                  - ecs:DescribeTaskDefinition
                  - ecs:DescribeServiceRevisions
                  - elasticloadbalancing:DescribeTargetHealth
                  - elasticloadbalancing:DescribeTargetGroups
                  - elasticloadbalancing:DescribeLoadBalancers
                  - elasticloadbalancing:DescribeRules
                  - elasticloadbalancing:DescribeListeners
                  - arc-zonal-shift:GetManagedResource
                Resource: "*"
              - Effect: Allow
                Action:
                  - sts:AssumeRole
                  - ecs:UpdateService
                  - lambda:InvokeFunction
                  - autoscaling:UpdateAutoScalingGroup
                  - autoscaling:SuspendProcesses
                Resource: !Ref ManagedResources
              # A scalable target's ARN is opaque; AWS checks instead that the caller may update the service.
              - Effect: Allow
                Action: application-autoscaling:RegisterScalableTarget
                Resource: "*"
                Condition:
                  StringEquals:
                    application-autoscaling:service-namespace: ecs
                    application-autoscaling:scalable-dimension: ecs:service:DesiredCount
              # AWS tests the caller of RegisterScalableTarget for these. The role cannot use them by itself.
              - Effect: Allow
                Action: ["cloudwatch:PutMetricAlarm", "cloudwatch:DeleteAlarms"]
                Resource: "*"
                Condition: {StringEquals: {"aws:CalledViaLast": application-autoscaling.amazonaws.com}}
              - Effect: Allow
                Action: lambda:InvokeFunction
                Resource: !Sub "arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-check-plan"
              - Effect: Allow
                Action: lambda:InvokeFunction
                Resource: !Sub "arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:switchyard-eks-*:read"
              # ManagedResources lists hooks beside the relays' `write` aliases, and this role may call no hook.
              - Effect: Deny
                Action: lambda:InvokeFunction
                NotResource:
                  - !Sub "arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:switchyard-eks-*:read"
                  - !Sub "arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:switchyard-eks-*:write"
                  - !Sub "arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-check-plan"

  CheckPlan:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub "${AWS::StackName}-check-plan"
      CodeUri: ../target/lambda/check-plan/
      Timeout: 900
      MemorySize: 256
      Role: !GetAtt CheckPlanRole.Arn
      LoggingConfig: {LogGroup: !Ref CheckPlanLogs}
      Environment:
        Variables:
          MANAGED_RESOURCES: !Join [",", !Ref ManagedResources]
          FLAG_BUCKET: {"Fn::If": [SwitchesDns, !Ref Flags, ""]}
          RESERVED_CONCURRENCY: !Ref ReservedConcurrency
      EventInvokeConfig: {MaximumRetryAttempts: 0, MaximumEventAgeInSeconds: 60}
      Events:
        Schedule:
          Type: Schedule
          Properties:
            Schedule: rate(30 minutes)

  CheckPlanLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: !Sub "/aws/lambda/${AWS::StackName}-check-plan"
      RetentionInDays: !Ref LogRetentionDays

  CheckPlanRole:
    Type: AWS::IAM::Role
    Properties:
      RoleName: {"Fn::If": [Named, !Sub "${RoleNamePrefix}${AWS::Region}-check-plan", !Ref "AWS::NoValue"]}
      PermissionsBoundary: {"Fn::If": [Bounded, !Ref PermissionsBoundary, !Ref "AWS::NoValue"]}
      Path: !Sub "${RolePath}switchyard/${AWS::StackName}/"
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      Policies:
        - PolicyName: calls
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - {Effect: Allow, Action: ["logs:CreateLogStream", "logs:PutLogEvents"], Resource: !GetAtt CheckPlanLogs.Arn}
              - Effect: Allow
                Action: dynamodb:GetItem
                Resource: !GetAtt Table.Arn
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [preview, run, lock, peer, zones, noticed, dns, cluster, samples, problem]}}
              - Effect: Allow
                Action: dynamodb:PutItem
                Resource: !GetAtt Table.Arn
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [preview, noticed, problem, checked]}}
              - Effect: Allow
                Action: dynamodb:Query
                Resource: !GetAtt Table.Arn
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [plan, run, lock, samples, journal, shift]}}
              - Effect: Allow
                Action: states:DescribeExecution
                Resource: !Sub "arn:${AWS::Partition}:states:*:${AWS::AccountId}:execution:${AWS::StackName}:*"
              # The same stack's table in the other Region.
              - Effect: Allow
                Action: dynamodb:GetItem
                Resource: !Sub "arn:${AWS::Partition}:dynamodb:*:${AWS::AccountId}:table/${AWS::StackName}"
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [plan, lock, intent]}}
              - Effect: Allow
                Action: dynamodb:Query
                Resource: !Sub "arn:${AWS::Partition}:dynamodb:*:${AWS::AccountId}:table/${AWS::StackName}"
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [work]}}
              - Effect: Allow
                Action:
                  - ecs:DescribeServices
                  - eks:DescribeCluster
                  - autoscaling:DescribeAutoScalingGroups
                  - application-autoscaling:DescribeScalableTargets
                  - autoscaling:DescribeScalingActivities
                  - ecs:ListTasks
                  - ecs:DescribeTasks
                  - ecs:DescribeContainerInstances
                  - elasticloadbalancing:DescribeTargetHealth
                  - elasticloadbalancing:DescribeTargetGroups
                  - elasticloadbalancing:DescribeLoadBalancers
                  - arc-zonal-shift:GetManagedResource
                  - elasticloadbalancing:DescribeTargetGroupAttributes
                  - elasticloadbalancing:DescribeLoadBalancerAttributes
                  - cloudwatch:DescribeAlarms
                  - cloudwatch:GetMetricData
                  - rds:DescribeGlobalClusters
                  - rds:DescribeDBClusters
                  - rds:DescribeDBInstances
                  - rds:DescribePendingMaintenanceActions
                  - ecs:DescribeClusters
                  - ecs:DescribeTaskDefinition
                  - application-autoscaling:DescribeScheduledActions
                  - autoscaling:DescribeScheduledActions
                  - autoscaling:DescribeInstanceRefreshes
                  - ecr:DescribeImages
                  - ecr:BatchGetImage
                  - ecs:ListServices
                  - ecr:DescribePullThroughCacheRules
                  - servicequotas:GetServiceQuota
                  - servicequotas:GetAWSDefaultServiceQuota
                  # Service Quotas may read ELB's quotas with its caller's rights.
                  - elasticloadbalancing:DescribeAccountLimits
                  - lambda:GetAccountSettings
                  - lambda:GetEventSourceMapping
                  - events:DescribeRule
                  - ec2:DescribeAvailabilityZones
                  - ec2:DescribeSubnets
                  - ec2:DescribeInstanceTypes
                  - ec2:DescribeLaunchTemplateVersions
                  - ecs:DescribeCapacityProviders
                  - ecs:DescribeServiceRevisions
                  - elasticloadbalancing:DescribeRules
                  - elasticloadbalancing:DescribeListeners
                Resource: "*"
              - Effect: Allow
                Action: ["lambda:GetFunctionConfiguration", "sts:AssumeRole"]
                Resource: !Ref ManagedResources
              - Effect: Allow
                Action: ["sns:Publish", "sns:GetTopicAttributes"]
                Resource: !Ref Topic
              - Effect: Allow
                Action: s3:GetObject
                Resource: !Sub "arn:${AWS::Partition}:s3:::switchyard-flags-${AWS::AccountId}-*/${AWS::StackName}/*"
              - Effect: Allow
                Action: s3:ListBucket
                Resource: !Sub "arn:${AWS::Partition}:s3:::switchyard-flags-${AWS::AccountId}-*"
              - Effect: Allow
                Action: ["route53:GetHostedZone", "route53:ListResourceRecordSets"]
                Resource: !Sub "arn:${AWS::Partition}:route53:::hostedzone/*"
              - Effect: Allow
                Action: route53:GetHealthCheckStatus
                Resource: !Sub "arn:${AWS::Partition}:route53:::healthcheck/*"
              - Effect: Allow
                Action: ["route53:ListHealthChecks", "route53:ListHostedZones", "route53-recovery-control-config:ListAssociatedRoute53HealthChecks"]
                Resource: "*"
              - Effect: Allow
                Action:
                  - route53-recovery-cluster:GetRoutingControlState
                  - route53-recovery-control-config:DescribeControlPanel
                  - route53-recovery-control-config:ListSafetyRules
                Resource: !Sub "arn:${AWS::Partition}:route53-recovery-control::${AWS::AccountId}:*"
              # A cluster that is shared with this account has its owner's account in its ARN.
              - Effect: Allow
                Action: route53-recovery-control-config:DescribeCluster
                Resource: !Sub "arn:${AWS::Partition}:route53-recovery-control::*:cluster/*"
              - Effect: Allow
                Action: lambda:InvokeFunction
                Resource: !Sub "arn:${AWS::Partition}:lambda:*:${AWS::AccountId}:function:switchyard-eks-*:read"

  RouteEvent:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub "${AWS::StackName}-route-event"
      CodeUri: ../target/lambda/route-event/
      Timeout: 60
      MemorySize: 256
      RecursiveLoop: Terminate
      Role: !GetAtt RouteEventRole.Arn
      LoggingConfig: {LogGroup: !Ref RouteEventLogs}
      DeadLetterQueue: {Type: SQS, TargetArn: !GetAtt DeadLetters.Arn}
      Events:
        Schedule:
          Type: Schedule
          Properties:
            Schedule: rate(1 minute)

  RouteEventLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: !Sub "/aws/lambda/${AWS::StackName}-route-event"
      RetentionInDays: !Ref LogRetentionDays

  RouteEventRole:
    Type: AWS::IAM::Role
    Properties:
      RoleName: {"Fn::If": [Named, !Sub "${RoleNamePrefix}${AWS::Region}-route-event", !Ref "AWS::NoValue"]}
      PermissionsBoundary: {"Fn::If": [Bounded, !Ref PermissionsBoundary, !Ref "AWS::NoValue"]}
      Path: !Sub "${RolePath}switchyard/${AWS::StackName}/"
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      Policies:
        - PolicyName: calls
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - {Effect: Allow, Action: ["logs:CreateLogStream", "logs:PutLogEvents"], Resource: !GetAtt RouteEventLogs.Arn}
              - Effect: Allow
                Action: dynamodb:GetItem
                Resource: !GetAtt Table.Arn
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [peer, noticed, run]}}
              - Effect: Allow
                Action: dynamodb:PutItem
                Resource: !GetAtt Table.Arn
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [noticed, problem]}}
              - Effect: Allow
                Action: dynamodb:DeleteItem
                Resource: !GetAtt Table.Arn
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [problem]}}
              - Effect: Allow
                Action: dynamodb:Query
                Resource: !GetAtt Table.Arn
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [plan, problem, lock, run, journal]}}
              # CloudWatch returns composite alarms only to a caller that may describe all of them.
              - Effect: Allow
                Action:
                  - cloudwatch:DescribeAlarms
                  - arc-zonal-shift:ListAutoshifts
                Resource: "*"
              - Effect: Allow
                Action: states:StartExecution
                Resource: !Sub "arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:stateMachine:${AWS::StackName}"
              - Effect: Allow
                Action: states:DescribeExecution
                Resource: !Sub "arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:execution:${AWS::StackName}:*"
              - Effect: Allow
                Action: sns:Publish
                Resource: !Ref Topic
              - Effect: Allow
                Action: sts:AssumeRole
                Resource: !Ref ManagedResources
              - Effect: Allow
                Action: sqs:SendMessage
                Resource: !GetAtt DeadLetters.Arn
              # The same stack's table in both Regions.
              - Effect: Allow
                Action: dynamodb:GetItem
                Resource: !Sub "arn:${AWS::Partition}:dynamodb:*:${AWS::AccountId}:table/${AWS::StackName}"
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [lock]}}
              - Effect: Allow
                Action: lambda:InvokeFunction
                Resource: !Sub "arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-check-plan"

  StorePlan:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub "${AWS::StackName}-store-plan"
      CodeUri: ../target/lambda/store-plan/
      # It waits for the sampler.
      Timeout: 360
      RecursiveLoop: Terminate
      Role: !GetAtt StorePlanRole.Arn
      LoggingConfig: {LogGroup: !Ref StorePlanLogs}
      Environment:
        Variables:
          MANAGED_RESOURCES: !Join [",", !Ref ManagedResources]
      Events:
        KeepActive: {Type: Schedule, Properties: {Schedule: rate(1 day), Input: '{"keepActive": true}'}}

  StorePlanLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: !Sub "/aws/lambda/${AWS::StackName}-store-plan"
      RetentionInDays: !Ref LogRetentionDays

  StorePlanRole:
    Type: AWS::IAM::Role
    Properties:
      RoleName: {"Fn::If": [Named, !Sub "${RoleNamePrefix}${AWS::Region}-store-plan", !Ref "AWS::NoValue"]}
      PermissionsBoundary: {"Fn::If": [Bounded, !Ref PermissionsBoundary, !Ref "AWS::NoValue"]}
      Path: {"Fn::If": [HasPath, !Ref RolePath, !Ref "AWS::NoValue"]}
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      Policies:
        - PolicyName: calls
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - {Effect: Allow, Action: ["logs:CreateLogStream", "logs:PutLogEvents"], Resource: !GetAtt StorePlanLogs.Arn}
              - Effect: Allow
                Action: ["dynamodb:PutItem", "dynamodb:DeleteItem"]
                Resource: !GetAtt Table.Arn
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [plan]}}
              # This Region's table and the other's.
              - Effect: Allow
                Action: dynamodb:GetItem
                Resource: !Sub "arn:${AWS::Partition}:dynamodb:*:${AWS::AccountId}:table/${AWS::StackName}"
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [lock, run]}}
              - Effect: Allow
                Action: dynamodb:Query
                Resource: !Sub "arn:${AWS::Partition}:dynamodb:*:${AWS::AccountId}:table/${AWS::StackName}"
                Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [plan, run, journal, shift]}}
              - Effect: Allow
                Action: states:DescribeExecution
                Resource: !Sub "arn:${AWS::Partition}:states:*:${AWS::AccountId}:execution:${AWS::StackName}:*"
              - Effect: Allow
                Action: lambda:InvokeFunction
                Resource: !Sub "arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-sample-capacity"

Outputs:
  StateMachine:
    Value: !Ref StateMachine
  Topic:
    Description: Subscribe on-call people to this.
    Value: !Ref Topic
  DeadLetters:
    Description: Events that could not be delivered or handled.
    Value: !Ref DeadLetters
  Revision:
    Value: !Ref Revision
