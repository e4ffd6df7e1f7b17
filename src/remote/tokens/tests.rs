use super::*;

/// Where the token for `url` goes and what is sent. gh is logged in to `stored.example`.
fn sent(url: &str, variables: &str) -> Option<String> {
    let env = |name: &str| {
        let prefix = format!("{name}=");
        let mut pairs = variables.split(' ');
        let value = pairs.find_map(|pair| pair.strip_prefix(&prefix))?;
        Some(value.to_owned())
    };
    let gh = |host: &str| {
        if host == "stored.example" || host.ends_with(".github.com") {
            Some("kept".into())
        } else {
            None
        }
    };
    let stores = Stores {
        env: &env,
        gh: &gh,
        glab: &|_| None,
    };
    let address = Address::of(&url.parse().unwrap(), None);
    let token = access(&address, &stores).token?;
    let origin = token.origin.ascii_serialization();
    Some(format!("{origin} {}", token.value))
}

#[test]
fn github_tokens_go_only_to_their_own_server() {
    let run =
        |server: &str, variables: &str| sent(&format!("{server}/o/r/actions/runs/1"), variables);
    let all = "GH_TOKEN=a GITHUB_TOKEN=b GH_ENTERPRISE_TOKEN=c GH_HOST=corp.example";
    assert_eq!(
        run("https://github.com", all).unwrap(),
        "https://api.github.com token a"
    );
    assert_eq!(
        run("https://corp.example", all).unwrap(),
        "https://corp.example token c"
    );
    assert_eq!(
        run("https://stored.example", all).unwrap(),
        "https://stored.example token kept"
    );
    for other in [
        "https://github.com.example",
        "https://github.com:8443",
        "https://pages.github.com",
        "https://a.ghe.com",
        "http://corp.example",
        "https://corp.example:8443",
        "http://stored.example",
    ] {
        assert_eq!(run(other, all), None, "{other}");
    }
    assert_eq!(run("https://corp.example", "GH_ENTERPRISE_TOKEN=c"), None);
    assert_eq!(
        run("https://a.ghe.com", "GH_TOKEN=a GH_HOST=a.ghe.com").unwrap(),
        "https://api.a.ghe.com token a"
    );
    let in_workflow = "GITHUB_TOKEN=b GITHUB_SERVER_URL=https://corp.example";
    assert_eq!(
        run("https://corp.example", in_workflow).unwrap(),
        "https://corp.example token b"
    );
    assert_eq!(run("https://github.com", in_workflow), None);
}

#[test]
fn a_gitlab_token_belongs_to_one_server() {
    let run =
        |server: &str, variables: &str| sent(&format!("{server}/g/p/-/pipelines/1"), variables);
    assert_eq!(
        run("https://gitlab.com", "GITLAB_TOKEN=a").unwrap(),
        "https://gitlab.com a"
    );
    assert_eq!(run("http://gitlab.com", "GITLAB_TOKEN=a"), None);
    assert_eq!(run("https://corp.example", "GITLAB_TOKEN=a"), None);
    let named = "OAUTH_TOKEN=a GITLAB_HOST=corp.example";
    assert_eq!(
        run("https://corp.example", named).unwrap(),
        "https://corp.example Bearer a"
    );
    assert_eq!(run("https://gitlab.com", named), None);
}

#[test]
fn an_azure_token_goes_to_azure_or_to_the_server_that_is_named() {
    let run = |server: &str, variables: &str| {
        sent(&format!("{server}/o/p/_build/results?buildId=1"), variables)
    };
    let token = "AZURE_DEVOPS_EXT_PAT=a";
    assert_eq!(
        run("https://dev.azure.com", token).unwrap(),
        "https://dev.azure.com Basic OmE="
    );
    for other in [
        "http://dev.azure.com",
        "https://dev.azure.com.example",
        "https://corp.example",
    ] {
        assert_eq!(run(other, token), None, "{other}");
    }
    let named = "AZURE_DEVOPS_EXT_PAT=a SYSTEM_COLLECTIONURI=https://corp.example/o";
    assert!(run("https://corp.example", named).is_some());
    assert_eq!(run("https://dev.azure.com", named), None);
}

#[test]
fn a_plain_url_gets_a_token_only_from_its_own_ci() {
    let all = "GH_TOKEN=a GITLAB_TOKEN=b \
               JENKINS_URL=https://ci.example/j JENKINS_USER_ID=u JENKINS_API_TOKEN=t";
    assert_eq!(
        sent("https://ci.example/j/job/a/1/artifact/x", all).unwrap(),
        "https://ci.example Basic dTp0"
    );
    assert_eq!(
        sent("https://api.github.com/repos/o/r/x", all).unwrap(),
        "https://api.github.com token a"
    );
    for path in [
        "build.log",
        "job/a/1/",
        "api/v3/repos/o/r",
        "api/v4/projects/1",
    ] {
        assert_eq!(sent(&format!("https://other.example/{path}"), all), None);
    }
}
