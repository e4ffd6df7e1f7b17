use super::*;

fn read(url: &str) -> String {
    let gitlab = "https://corp.example/git".parse().unwrap();
    match Address::of(&url.parse().unwrap(), Some(&gitlab)) {
        Address::GitHub(github::Address { repository, page }) => match page {
            github::Page::Run(github::Run { id, attempt, job }) => {
                format!("{} {id} {attempt:?} {job:?}", repository.api)
            }
            page => format!("{} {page:?}", repository.name()),
        },
        Address::GitLab(address) => {
            format!("{} {} {:?}", address.root, address.project, address.page)
        }
        Address::Jenkins(build) => {
            let cell = build.cell.unwrap_or("-".into());
            format!("{} {} {cell} {}", build.root, build.job, build.which)
        }
        Address::Buildbot(address) => format!("{} {:?}", address.root, address.page),
        Address::Azure(build) => format!("{} {} {:?}", build.project, build.id, build.job),
        Address::Plain(url) => format!("plain {url}"),
    }
}

#[test]
fn the_links_that_people_hold_are_known() {
    for (path, expected) in [
        ("o/r/pull/12/files#diff-1", "o/r Change(Request(12))"),
        ("o/r/pull/12/checks?check_run_id=9", "o/r Check(9)"),
        ("o/r/runs/9", "o/r Check(9)"),
        ("o/r/commit/0a1b2c3", "o/r Change(Commit(\"0a1b2c3\"))"),
        ("g/p/-/merge_requests/4/diffs", "g/p Change(Request(4))"),
        (
            "g/p/-/pipelines/latest?ref=a%2Fb",
            "g/p Latest(Some(\"a/b\"))",
        ),
        ("g/p/-/pipelines/a/b/latest", "g/p Latest(Some(\"a/b\"))"),
        (
            "bb/#/builders/3/builds/7",
            "/bb/ Build { builder: \"3\", number: Some(7) }",
        ),
        ("#buildrequests/5?redirect_to_build=true", " Request(5)"),
        (
            "org/shop/_build/results?buildId=8&view=logs&j=ab",
            "/org/shop 8 Some(\"ab\")",
        ),
    ] {
        let address = read(&format!("https://ci.example/{path}"));
        assert!(address.ends_with(expected), "{path}: {address}");
    }
}

#[test]
fn github_s_api_is_found_from_its_pages() {
    let api = "https://api.github.com/repos/o/r";
    assert_eq!(
        read("https://github.com/o/r/actions/runs/7/attempts/2"),
        format!("{api} 7 Some(2) None")
    );
    assert_eq!(
        read("http://www.github.com/o/r/actions/runs/7/job/9?pr=1#step:2:3"),
        format!("{api} 7 None Some(9)")
    );
    assert_eq!(
        read("https://a.ghe.com/o/r/actions/runs/7"),
        "https://api.a.ghe.com/repos/o/r 7 None None"
    );
    assert_eq!(
        read("https://github.com.example/o/r/actions/runs/7/"),
        "https://github.com.example/api/v3/repos/o/r 7 None None"
    );
}

#[test]
fn gitlab_projects_nest_and_may_have_a_prefix() {
    assert_eq!(
        read("https://gitlab.com/a/b/c/-/pipelines/3/failures"),
        "https://gitlab.com/ a/b/c Pipeline(3)"
    );
    assert_eq!(
        read("https://corp.example/git/a/b/-/jobs/4"),
        "https://corp.example/git a/b Job(4)"
    );
    assert_eq!(
        read("https://corp.example/gitops/b/-/pipelines/latest"),
        "https://corp.example/ gitops/b Latest(None)"
    );
}

#[test]
fn jenkins_has_many_ways_to_name_a_build() {
    for (path, expected) in [
        ("job/a/", " job/a - lastBuild"),
        (
            "ci/view/all/job/a/view/b/job/x%252Fy/12/consoleFull",
            "ci job/a/job/x%252Fy - 12",
        ),
        (
            "job/job/lastFailedBuild/display/redirect",
            " job/job - lastFailedBuild",
        ),
        (
            "job/m/os=linux,cc=gcc/5/console",
            " job/m os=linux,cc=gcc 5",
        ),
        ("job/m/5/os=linux/", " job/m os=linux 5"),
        (
            "ci/blue/organizations/jenkins/f%2Fa/detail/x%2Fy/8/pipeline/3",
            "ci job/f/job/a/job/x%252Fy - 8",
        ),
        ("blue/organizations/jenkins/a/detail/a/8/", " job/a - 8"),
    ] {
        assert_eq!(
            read(&format!("https://ci.example/{path}")),
            format!("https://ci.example/{expected}")
        );
    }
}

#[test]
fn anything_else_is_plain() {
    for path in [
        "job/a/3/artifact/out.log",
        "g/p/-/jobs/4/artifacts/raw/a.log",
        "o/r/actions/runs/99999999999999999999",
    ] {
        assert_eq!(
            read(&format!("https://u:p@ci.example/{path}")),
            format!("plain https://ci.example/{path}")
        );
    }
    assert_eq!(
        read("https://ci.example/bb/#/builders/1/builds/2/steps/3/logs/stdio"),
        "plain https://ci.example/bb/api/v2/builders/1/builds/2/steps/3/logs/stdio/raw"
    );
}
