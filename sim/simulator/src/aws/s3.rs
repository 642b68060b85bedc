//! S3: small text objects in the fleet's own buckets, with conditional writes.

use serde_json::{Value, json};

use super::{AwsError, Reply, Request};
use crate::model::{S3Object, World};

pub fn key_not_found() -> AwsError {
    AwsError::new("NoSuchKey", "The specified key does not exist.").status(404)
}

/// The bucket's index, and the key.
fn locate<'a>(world: &World, request: &Request<'a>) -> Result<(usize, &'a str), AwsError> {
    if request.text("ContentSha256").is_none() {
        return Err(AwsError::new("InvalidRequest", "Missing required header for this request: x-amz-content-sha256"));
    }
    let elsewhere = || AwsError::new("PermanentRedirect", "The bucket is in another Region.").status(301);
    let index = world.traffic.bucket(&request.scope.region, request.required("Bucket")?).ok_or_else(elsewhere)?;
    Ok((index, request.required("Key")?))
}

fn precondition_failed() -> AwsError {
    AwsError::new("PreconditionFailed", "At least one of the pre-conditions you specified did not hold").status(412)
}

fn has_tag(object: &S3Object, tag: &str) -> bool {
    tag == "*" || tag.trim_matches('"') == object.etag().trim_matches('"')
}

fn check_if_match(request: &Request, object: Option<&S3Object>) -> Result<(), AwsError> {
    match request.text("IfMatch") {
        Some(tag) if !has_tag(object.ok_or_else(key_not_found)?, tag) => Err(precondition_failed()),
        _ => Ok(()),
    }
}

pub fn get_object(world: &mut World, request: &Request) -> Reply {
    let (index, key) = locate(world, request)?;
    let object = world.traffic.buckets[index].objects.get(key).ok_or_else(key_not_found)?;
    check_if_match(request, Some(object))?;
    if request.text("IfNoneMatch").is_some_and(|tag| has_tag(object, tag)) {
        return Err(AwsError::new("NotModified", "Not Modified").status(304));
    }
    let mut headers = object.metadata.clone();
    headers.insert("etag".into(), object.etag().into());
    headers.insert("last-modified".into(), object.modified.format("%a, %d %b %Y %T GMT").to_string().into());
    Ok(json!({"Headers": headers, "Body": object.text}))
}

pub fn put_object(world: &mut World, request: &Request) -> Reply {
    let (index, key) = locate(world, request)?;
    let text =
        request.text("Body").ok_or_else(|| request.invalid("The fleet simulator holds only text of up to 64 KiB."))?;
    let bucket = &mut world.traffic.buckets[index];
    check_if_match(request, bucket.objects.get(key))?;
    match request.text("IfNoneMatch") {
        Some("*") if bucket.objects.contains_key(key) => return Err(precondition_failed()),
        Some("*") | None => {}
        Some(_) => return Err(AwsError::new("NotImplemented", "If-None-Match takes only *.").status(501)),
    }
    if bucket.spec.conflicts > 0 && request.text("IfMatch").or(request.text("IfNoneMatch")).is_some() {
        bucket.spec.conflicts -= 1;
        return Err(AwsError::new("ConditionalRequestConflict", "A conflicting operation occurred.").status(409));
    }
    let object = S3Object {
        metadata: request.params["Metadata"].as_object().cloned().unwrap_or_default(),
        uses_kms: request.text("ServerSideEncryption").is_some_and(|kind| kind.starts_with("aws:kms")),
        ..S3Object::new(text, world.now)
    };
    let reply = json!({"Headers": {"etag": object.etag()}});
    bucket.objects.insert(key.into(), object);
    Ok(reply)
}

pub fn delete_object(world: &mut World, request: &Request) -> Reply {
    let (index, key) = locate(world, request)?;
    let objects = &mut world.traffic.buckets[index].objects;
    check_if_match(request, objects.get(key))?;
    objects.remove(key);
    Ok(Value::Null)
}
