//! The command's credentials, from AWS configuration files of the test's own. Every endpoint is on loopback.

use std::{fs, net::TcpListener, process::Stdio};

use anyhow::Result;
use itertools::Itertools;
use serde_json::json;
use switchyard_runner::World;
use tokio::io::AsyncWriteExt;

use crate::staging;

const SCENARIO: &str = "
fleet:
  services: [{name: checkout, region: us-east-1}, {name: checkout, region: us-west-2}]
  roles: [{arn: 'arn:aws:iam::111122223333:role/oncall'}]
plan:
  activate: [{name: scale-up, scale: {resources: [checkout]}}]
steps: [mark]
";

const CONFIG: &str = "
[profile keys]
aws_access_key_id = test
aws_secret_access_key = test

[profile mfa]
role_arn = arn:aws:iam::111122223333:role/oncall
source_profile = keys
mfa_serial = arn:aws:iam::111122223333:mfa/ana

[profile chained]
role_arn = arn:aws:iam::111122223333:role/oncall
source_profile = mfa

[profile role]
role_arn = arn:aws:iam::111122223333:role/oncall
source_profile = keys

[profile slow]
credential_process = sh slow.sh

[profile signed-in]
login_session = arn:aws:iam::111122223333:user/ana

[profile sso]
sso_session = company
sso_account_id = 111122223333
sso_role_name = oncall

[sso-session company]
sso_region = us-east-1
sso_start_url = http://127.0.0.1/start
";

const SLOW: &str =
    r#"echo asked >> asked; sleep 6; echo '{"Version": 1, "AccessKeyId": "test", "SecretAccessKey": "test"}'"#;

/// The exit code and all that was printed.
async fn run(world: &World, line: &str, variables: &[(&str, &str)], typed: &str) -> Result<(i32, String)> {
    let folder = world.folder();
    fs::write(folder.join("config"), CONFIG)?;
    let mut command = world.ministack()?.command("switchyard", "us-west-2")?;
    command.args(line.split(' ')).current_dir(folder).env("HOME", folder).env("AWS_CONFIG_FILE", folder.join("config"));
    command.env_remove("AWS_ACCESS_KEY_ID").env_remove("AWS_SECRET_ACCESS_KEY").envs(variables.iter().copied());
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    // It stays open, as a pipeline's may.
    let mut input = child.stdin.take().unwrap();
    input.write_all(typed.as_bytes()).await?;
    let output = child.wait_with_output().await?;
    Ok((output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat())?))
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn the_command_takes_what_the_aws_cli_takes_and_names_what_is_wrong() -> Result<()> {
    let mut rehearsal = staging::on_ministack(SCENARIO).await?;
    let (world, folder) = (rehearsal.world(), rehearsal.world().folder().to_owned());
    fs::write(folder.join("slow.sh"), SLOW)?;
    // As `aws login` leaves it, under the SHA-256 of the session's name.
    let token = json!({
        "accessToken": {
            "accessKeyId": "test", "secretAccessKey": "test", "sessionToken": "test", "accountId": "111122223333",
            "expiresAt": "2999-01-01T00:00:00Z",
        },
        "tokenType": "aws_sigv4", "refreshToken": "test", "idToken": "test", "clientId": "test", "dpopKey": "test",
    });
    fs::create_dir_all(folder.join(".aws/login/cache"))?;
    fs::write(
        folder.join(".aws/login/cache/54b26e94961ade5aa4cd61f3deff3136c953a65099a948739052499a875d5095.json"),
        token.to_string(),
    )?;

    let silent = TcpListener::bind("127.0.0.1:0")?;
    let silent = format!("http://{}", silent.local_addr()?);
    for (line, variables, typed, exit, says) in [
        ("status --profile slwo", &[][..], "", 2, "no AWS profile named \"slwo\"; did you mean `slow`?"),
        ("apply shop.yaml", &[("AWS_PROFILE", "x")], "", 2, "use one of chained, keys, mfa"),
        ("status", &[], "", 1, "cannot get AWS credentials"),
        ("status --all", &[("AWS_DEFAULT_PROFILE", "keys")], "", 0, "shop in us-west-2"),
        ("status --all --profile signed-in", &[], "", 0, "shop in us-west-2"),
        (
            "activate shop --to us-west-2 --profile keys --yes",
            &[],
            "",
            0,
            "--everywhere --profile keys --region us-west-2",
        ),
        ("apply shop.yaml --profile slow", &[], "", 0, "shop is stored"),
        ("status --profile mfa", &[], "", 1, "aws configure export-credentials"),
        ("apply shop.yaml", &[("AWS_PROFILE", "mfa")], "123456\n", 0, "shop is stored"),
        ("status --all --profile chained", &[], "654 321\n", 0, "shop in us-west-2"),
        ("status --profile sso", &[], "", 1, "IAM Identity Center in us-east-1"),
        ("apply shop.yaml --profile sso", &[], "", 1, "in us-east-1, a Region of plan shop"),
        ("status", &[("AWS_PROFILE", "role"), ("AWS_ENDPOINT_URL_STS", &silent)], "", 1, "for profile \"role\""),
    ] {
        let (code, said) = run(world, line, variables, typed).await?;
        assert!(code == exit && said.contains(says), "{line}: exit {code}: {said}");
    }
    assert_eq!(fs::read_to_string(folder.join("asked"))?, "asked\n");
    let calls = world.simulator()?.calls();
    let assumed = calls.iter().filter(|call| call.action == "sts:AssumeRole");
    let codes = assumed.map(|call| call.params["SerialNumber"].as_str().and(call.params["TokenCode"].as_str()));
    assert_eq!(codes.collect_vec(), [Some("123456"), Some("654321"), None]);

    staging::play(&mut rehearsal, json!([{"fault": {"region": "us-east-1", "effect": "fail"}}])).await?;
    let (code, said) = run(rehearsal.world(), "apply shop.yaml --profile mfa", &[], "123456\n").await?;
    assert!(code == 1 && said.contains("reached us-west-2 only"), "{said}");
    Ok(())
}
