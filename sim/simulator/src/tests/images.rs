use serde_json::json;

use super::Fleet;

#[test]
fn an_image_is_found_by_tag_or_by_the_digest_that_was_pinned() {
    const GONE: &str = "ImageNotFoundException";
    for (gone, by_tag, by_digest, running) in [
        ("null", "", "", 3),
        ("tag", GONE, "", 3),
        ("digest", "", GONE, 2),
        ("repository", "RepositoryNotFoundException", "RepositoryNotFoundException", 2),
    ] {
        let mut fleet = Fleet::service(&format!("imageGone: {gone}"));
        let pinned = fleet.tasks("RUNNING")[0]["containers"][0]["imageDigest"].take();
        assert_eq!(fleet.revision()["containerImages"][0]["imageDigest"], pinned);
        for (id, code) in [(json!({"imageTag": "latest"}), by_tag), (json!({"imageDigest": pinned}), by_digest)] {
            let request = json!({"repositoryName": "app", "imageIds": [id]});
            let described = fleet.try_call("ecr:DescribeImages", request.clone());
            assert_eq!(described.err().map(|error| error.code).unwrap_or_default(), code, "{gone} {id}");
            let got = fleet.try_call("ecr:BatchGetImage", request).unwrap_or_default();
            assert_eq!(got["failures"][0]["failureCode"] == "ImageNotFound", code == GONE);
        }
        assert_eq!(fleet.scale(3).wait(5.0).counts().1, running);
    }
}

#[test]
fn logs_go_to_the_services_own_region_unless_told_otherwise() {
    let region = |fields| Fleet::service(fields).definition()["logConfiguration"]["options"]["awslogs-region"].take();
    assert_eq!([region(""), region("logRegion: us-east-1")], ["us-west-2", "us-east-1"]);
}
