#!/bin/bash
# Runs small projects through real test runners and compilers, and saves each output here as NAME.txt, with its exit
# status on the last line. A model wrote the projects and planted the faults.
# Usage: record.sh [GROUP...], with the programs on PATH. TOOLS names the folder in /tmp where they are installed, JUNIT
# is a class path for JUnit 4, and MAVEN_REPO is a repository that has Maven's plugins.
here=$(cd "$(dirname "$0")" && pwd)
app=/tmp/app

fresh() { rm -rf $app; mkdir -p $app; cd $app || exit; }
fresh_node() { fresh; ln -s "$TOOLS/node_modules" node_modules; echo '{"name": "shop", "version": "1.0.0"}' > package.json; }
put() { mkdir -p "$(dirname "$1")"; cat > "$1"; }
neutral() { sed "s#\(\.\.\|/tmp\)/$(basename "$TOOLS")#$app#g; s#$HOME#/home/ada#g"; }
run() {
    { RUST_BACKTRACE=0 bash -c "$2"; printf '\n[%s]\n' $?; } 2>&1 < /dev/null | neutral > "$here/$1.txt"
}

record_python() {
    fresh
    put cart.py <<'E'
import logging

def total(prices):
    return sum(prices) + 1

def rate():
    try:
        raise ConnectionError("rates are down")
    except ConnectionError:
        logging.exception("could not fetch the rate")
        return 1
E
    put test_cart.py <<'E'
import pytest
from cart import rate, total

def test_rate():
    assert rate() == 1

def test_total():
    rate()
    assert total([1, 2]) == 3

@pytest.mark.parametrize("key", ["a b"])
def test_lookup(key):
    {}[key]
E
    put test_fine.py <<'E'
import os, subprocess, sys, pytest
from cart import rate

def test_logs():
    assert rate() == 1

@pytest.mark.xfail
def test_known():
    assert 1 == 2

@pytest.mark.flaky(reruns=2)
def test_flaky(tmp_path_factory):
    mark = tmp_path_factory.getbasetemp() / "tried"
    tried = mark.exists()
    mark.touch()
    assert tried

def test_inner_suite_fails():
    assert subprocess.run([sys.executable, "-m", "pytest", "test_cart.py", "-k", "total"]).returncode == 1
E
    put test_once.py <<'E'
import pathlib

def test_once():
    tried = pathlib.Path("tried").exists()
    pathlib.Path("tried").touch()
    assert tried
E
    echo 'import stripe_client' > test_import.py
    run pytest 'pytest test_cart.py'
    run pytest-quiet-live-log 'pytest -q -s -o log_cli=true --tb=short --color=yes test_cart.py'
    run pytest-no-traceback 'pytest -q --tb=no test_cart.py'
    run pytest-native 'pytest -v --tb=native test_cart.py'
    run pytest-import 'pytest test_import.py'
    run pytest-two-suites 'pytest -q test_cart.py; s=$?; pytest -q test_fine.py -k logs; exit $s'
    run pytest-ok 'pytest -s -rxR -o log_cli=true test_fine.py'
    run pytest-again-ok 'pytest test_once.py || pytest --lf test_once.py'
    put unit.py <<'E'
import unittest
from cart import rate, total

class CartTest(unittest.TestCase):
    def test_rate(self):
        self.assertEqual(rate(), 1)

    def test_total(self):
        self.assertEqual(total([1, 2]), 3)

    @unittest.expectedFailure
    def test_known(self):
        self.assertEqual(1, 2)
E
    run unittest 'python -m unittest unit'
    run unittest-ok 'python -m unittest -v unit -k rate -k known'
    put job.py <<'E'
import atexit, json
from cart import rate

atexit.register(lambda: [print(f"removing shard {n}") for n in range(20)])

def settings():
    try:
        return json.loads("{")
    except ValueError as error:
        raise RuntimeError("the settings are unreadable") from error

rate()
print("loading the settings")
settings()
E
    run python 'python -u job.py'
    printf 'import os\n\ndef price() -> int:\n    return "3"\n' > typed.py
    run mypy 'mypy typed.py'
    run ruff 'ruff check --isolated typed.py'
    run ruff-ok 'ruff check --isolated --fix typed.py'
    echo 'import torch_kernels' | put native/setup.py
    run pip-build 'PIP_CONFIG_FILE=/dev/null pip install --isolated --no-index --no-build-isolation ./native'
    run pip 'PIP_CONFIG_FILE=/dev/null pip install --isolated --no-index stripe-client'
}

record_node() {
    fresh_node
    put cart.test.js <<'E'
describe("cart", () => {
  test("logs", () => { console.error(new Error("rates are down")); });
  test("adds up", () => { expect(1 + 3).toBe(3); });
  test("looks up", () => { null.price; });
});
E
    put fine.test.js <<'E'
let tries = 0;
jest.retryTimes(2, { logErrorsBeforeRetry: true });
test("logs", () => { console.error(new Error("rates are down")); });
test("flaky", () => { expect(++tries).toBe(2); });
E
    echo 'require("./stripe");' > import.test.js
    npm pkg set scripts.test='jest cart'
    run jest 'npm test'
    run jest-import 'jest import fine -i'
    run jest-ok 'jest fine'
    run vitest 'vitest run --globals cart'
    run vitest-import 'vitest run --globals import'
    echo 'test("pays", async () => { Promise.reject(new Error("card declined")); await new Promise(r => setTimeout(r, 20)); });' > late.test.js
    run vitest-unhandled 'vitest run --globals late'
    sed -i /retryTimes/d fine.test.js
    run vitest-ok 'vitest run --globals --retry 2 fine'
    put spec.js <<'E'
const assert = require("assert");
describe("cart", () => {
  it("logs", () => { console.error(new Error("rates are down")); });
  it("adds up", () => { assert.strictEqual(1 + 3, 3); });
  it("looks up", () => { null.price; });
});
E
    run mocha 'mocha spec.js'
    run mocha-ok 'mocha spec.js -g logs'
    { echo 'const { describe, it } = require("node:test");'; cat spec.js; } > own.js
    run node-tap 'node --test --test-reporter=tap own.js'
    run node-spec 'node --test --test-reporter=spec own.js'
    run node-ok 'node --test --test-reporter=tap --test-name-pattern=logs own.js'
    printf 'console.log("starting");\nconst order = undefined;\nconsole.log(order.total);\n' > server.js
    run node 'node server.js'
    printf 'const price: number = "3";\nprice.toUpperCase();\n' > cart.ts
    run tsc 'tsc --noEmit cart.ts'
    run tsc-pretty 'tsc --noEmit --pretty cart.ts'
    echo 'module.exports = [{ rules: { "no-unused-vars": "warn", "no-undef": "error" } }];' > eslint.config.js
    printf 'const unused = 1;\ntotal();\n' > lint.js
    run eslint 'eslint lint.js'
    run eslint-ok 'eslint lint.js --rule "no-undef: off"'
    echo '<script type="module" src="/main.js"></script>' > index.html
    echo 'import { total } from "./missing.js"; total();' > main.js
    run vite 'vite build'
    run webpack 'webpack --mode development ./main.js'
    run esbuild 'esbuild --bundle main.js'
    run npm-script 'npm run biuld'
}

record_more_node() {
    fresh_node
    put cart.spec.js <<'E'
const { test, expect } = require("@playwright/test");
test("adds up", () => { expect(1 + 3).toBe(3); });
test("flaky", ({}, info) => { expect(info.retry).toBe(1); });
test("fine", () => {});
E
    run playwright 'playwright test --reporter=list -g "adds|fine"'
    run playwright-ok 'playwright test --reporter=list --retries 1 -g "flaky|fine"'
    echo 'test("adds up", () => { expect(1 + 3).toBe(3); }); test("fine", () => {});' > cart.test.js
    run bun 'bun test cart.test'
    run bun-ok 'bun test cart.test -t fine'
    echo 'Deno.test("adds up", () => { throw new Error("4 is not 3"); }); Deno.test("fine", () => {});' > own_test.js
    run deno 'DENO_NO_UPDATE_CHECK=1 deno test own_test.js'
    run deno-ok 'DENO_NO_UPDATE_CHECK=1 deno test own_test.js --filter fine'
    mkdir web api
    mv cart.test.js web
    echo '{"name": "web", "scripts": {"test": "jest"}}' > web/package.json
    echo '{"name": "api", "scripts": {"test": "echo fine"}}' > api/package.json
    npm pkg set 'workspaces[]=web' 'workspaces[]=api' packageManager=npm@10.0.0
    echo '{"tasks": {"test": {}}}' > turbo.json
    run npm-workspaces 'npm test --workspaces'
    run turbo 'TURBO_TELEMETRY_DISABLED=1 turbo run test --no-update-notifier'
    npm pkg delete packageManager workspaces
    printf 'packages: [web, api]\n' > pnpm-workspace.yaml
    run pnpm 'pnpm -r test'
}

record_go() {
    fresh
    go mod init shop 2> /dev/null
    put cart/cart_test.go <<'E'
package cart

import "testing"

func TestLogs(t *testing.T) { t.Log("error: rates are down") }
func TestTotal(t *testing.T) {
	t.Run("two items", func(t *testing.T) { t.Errorf("got %d, want %d", 4, 3) })
}
E
    mkdir pay
    printf 'package pay\n\nimport "testing"\n\nfunc TestPay(t *testing.T) { t.Log("error: declined") }\n' > pay/pay_test.go
    run go-test 'go test ./...'
    run go-test-verbose 'go test -v ./...'
    run go-ok 'go test -v ./pay'
    printf 'func TestNil(t *testing.T) { var m map[int]int; m[1] = 1 }\n' >> pay/pay_test.go
    run go-panic 'go test ./pay'
    printf 'package main\n\nfunc main() { total() }\n' > main.go
    run go-build 'go build -buildvcs=false .'
}

record_cargo() {
    fresh
    cargo init -q --lib --name shop --vcs none
    put src/lib.rs <<'E'
#[test]
#[should_panic]
fn refuses() { panic!("no such item"); }

#[test]
fn total() { assert_eq!(1 + 3, 3); }
E
    run cargo-test 'cargo test'
    run cargo-test-nocapture 'cargo test --no-fail-fast -- --nocapture --test-threads 1'
    run cargo-ok 'cargo test refuses -- --nocapture'
    echo 'pub fn price() -> u32 { "3" }' > src/lib.rs
    run cargo-build 'cargo build'
}

record_make() {
    fresh
    printf 'int main(void) {\n    int unused;\n    return total;\n}\n' > main.c
    printf 'int total(void);\nint main(void) { return total(); }\n' > link.c
    printf 'CFLAGS = -Wall\ntidy:\n\t-rm stale.o\n' > Makefile
    run make 'make tidy main'
    run make-link 'make link'
    printf 'cmake_minimum_required(VERSION 3.10)\nproject(shop C)\nfind_package(Rates REQUIRED)\n' > CMakeLists.txt
    run cmake 'cmake -B build'
    run make-ok 'make tidy'
}

record_ruby() {
    fresh
    put spec/cart_spec.rb <<'E'
RSpec.describe "cart" do
  it("is known to be wrong") { pending; expect(1).to eq(2) }
  it("adds up") { expect(1 + 3).to eq(3) }
end
E
    run rspec rspec
    run rspec-ok 'rspec -e known'
    put cart_test.rb <<'E'
require "minitest/autorun"
class CartTest < Minitest::Test
  def test_total = assert_equal(3, 1 + 3)
end
E
    printf 'puts "starting"\nnil.price\n' > job.rb
    run ruby 'ruby job.rb'
    run minitest 'ruby cart_test.rb'
}

record_gradle() {
    fresh
    echo "rootProject.name = 'shop'" > settings.gradle
    echo "apply plugin: 'java'; dependencies { testImplementation files('$JUNIT'.split(':')) }" > build.gradle
    put src/test/java/CartTest.java <<'E'
public class CartTest {
    @org.junit.Test public void logs() { new Exception("rates are down").printStackTrace(); }
    @org.junit.Test public void total() { org.junit.Assert.assertEquals(3, 1 + 3); }
}
E
    put Job.java <<'E'
public class Job {
    public static void main(String[] args) {
        try { Integer.parseInt("many"); } catch (Exception e) { throw new IllegalStateException("bad settings", e); }
    }
}
E
    run java 'java Job.java'
    run gradle-test 'gradle --offline test'
    run gradle-ok 'gradle --offline test --info --tests CartTest.logs | tail -30'
    echo 'class Cart { int price = "3"; }' | put src/main/java/Cart.java
    run gradle-build 'gradle --offline build'
    echo 'dependencies { implementation "shop:rates:1" }' >> build.gradle
    run gradle-dependency 'gradle --offline build'
    gradle --stop
}

record_maven() {
    fresh
    put pom.xml <<'E'
<project>
  <modelVersion>4.0.0</modelVersion><groupId>shop</groupId><artifactId>shop</artifactId><version>1</version>
  <properties><maven.compiler.source>17</maven.compiler.source><maven.compiler.target>17</maven.compiler.target></properties>
  <dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency></dependencies>
  <build><plugins>
    <plugin><artifactId>maven-resources-plugin</artifactId><version>3.3.0</version></plugin>
    <plugin><artifactId>maven-compiler-plugin</artifactId><version>3.10.1</version></plugin>
    <plugin><artifactId>maven-surefire-plugin</artifactId><version>2.22.3</version></plugin>
  </plugins></build>
</project>
E
    put src/test/java/CartTest.java <<'E'
public class CartTest {
    static int tries;
    @org.junit.Test public void logs() { new Exception("rates are down").printStackTrace(); }
    @org.junit.Test public void total() { org.junit.Assert.assertEquals(2, ++tries); }
}
E
    run maven-test "mvn -B -o -Dmaven.repo.local=$MAVEN_REPO test"
    run maven-ok "mvn -B -o -Dmaven.repo.local=$MAVEN_REPO test -Dsurefire.rerunFailingTestsCount=2"
    echo 'class Cart { int price = "3"; }' | put src/main/java/Cart.java
    run maven-build "mvn -B -o -Dmaven.repo.local=$MAVEN_REPO compile"
}

for group in ${*:-python node more_node go cargo make ruby gradle maven}; do
    "record_$group"
done
