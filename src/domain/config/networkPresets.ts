/** What `@NAME` stands for in `network.allow` and `network.deny`: the hosts that a tool's default settings use. */
export const networkPresets: Readonly<Record<string, ReadonlyArray<string>>> = {
  npm: ["registry.npmjs.org", "registry.npmjs.com", "registry.yarnpkg.com", "repo.yarnpkg.com", "nodejs.org"],
  pypi: ["pypi.org", "pypi.python.org", "files.pythonhosted.org"],
  github: [
    "github.com",
    "api.github.com",
    "codeload.github.com",
    "ssh.github.com",
    "uploads.github.com",
    "*.githubusercontent.com"
  ],
  gitlab: ["gitlab.com", "altssh.gitlab.com"],
  crates: ["crates.io", "index.crates.io", "static.crates.io", "static.rust-lang.org"],
  go: ["proxy.golang.org", "sum.golang.org", "go.dev", "golang.org"],
  debian: ["deb.debian.org", "security.debian.org"],
  ubuntu: ["archive.ubuntu.com", "*.archive.ubuntu.com", "security.ubuntu.com", "ports.ubuntu.com"],
  alpine: ["dl-cdn.alpinelinux.org"],
  rubygems: ["rubygems.org", "index.rubygems.org"],
  maven: ["repo.maven.apache.org", "repo1.maven.org"]
}
