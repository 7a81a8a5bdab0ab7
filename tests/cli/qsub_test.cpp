#include "cli/pbs/job_options.hpp"
#include "cli/pbs/job_script.hpp"
#include "tests/support/checks.hpp"

namespace berth::cli {

TEST_CASE("directives end at the first command") {
  const JobScript script = parse_job_script(
      "#!/bin/sh\n\n  #PBS\t-N 'my job' # it's mine\n##PBS -N off\n# PBS -N off\n#pbs -l nodes=2 \\\n "
      "-V\ndate\n#PBS -N late\n",
      "job");
  REQUIRE(script.directives.size() == 2);
  CHECK(script.directives[0].arguments == Arguments{"-N", "my job"});
  CHECK(script.directives[0].where.line == 3);
  CHECK(script.directives[1].arguments == Arguments{"-l", "nodes=2", "-V"});
  CHECK(script.notices ==
        std::vector<std::string>{"job:9: this #PBS line has no effect: it follows the command on line 8."});
}

TEST_CASE("one kind of quote may stand within the other") {
  CHECK(split_arguments(R"( -N "Bob's job"  -v A='"x y"' "")").words ==
        Arguments{"-N", "Bob's job", "-v", "A=\"x y\"", ""});
}

TEST_CASE("a script from another system runs as the clean one") {
  const std::string clean = "#!/bin/sh\ndate\n";
  CHECK(parse_job_script("\xEF\xBB\xBF#!/bin/sh\r\ndate\r\n", "job").text == clean);
  CHECK(parse_job_script("#!/bin/sh\rdate\r", "job").text == clean);
  CHECK(parse_job_script(clean + "data\r\n", "job").text == clean + "data\r\n");
  CHECK_FAILS(parse_job_script(std::string_view("\xFF\xFE#\0!\0", 6), "job"),
              "job:1: this line holds a NUL byte");
  CHECK_FAILS(parse_job_script("\n", "job"), "job is empty");
}

TEST_CASE("a job's environment") {
  const test::ScratchDirectory home;
  JobOptions options("job", {{"HOME", home.path}, {"B", "mine"}, {"SECRET", "1"}, {"PBS_O_INITDIR", "/old"}},
                     home.path);
  options.apply("variables", "A=x=y,B,C='1,2',D=it's,E=");
  Environment environment = options.finish("date").environment;
  CHECK(environment.at("A") == "x=y");
  CHECK(environment.at("B") == "mine");
  CHECK(environment.at("C") == "1,2");
  CHECK(environment.at("D") == "it's");
  CHECK(environment.at("E").empty());
  CHECK(environment.at("PBS_O_HOME") == home.path);
  CHECK_FALSE(environment.contains("SECRET"));

  options.apply("export-all", "");
  options.apply("variables", "B=given");
  environment = options.finish("date").environment;
  CHECK(environment.at("SECRET") == "1");
  CHECK(environment.at("B") == "given");
  CHECK_FALSE(environment.contains("PBS_O_INITDIR"));
}

TEST_CASE("-W takes several attributes, whose values may hold commas") {
  const test::ScratchDirectory home;
  JobOptions options("job", {{"HOME", home.path}, {"LSB_DEFAULT_PJLTYPE", "rms lammpi"}}, home.path);
  options.apply("attributes", "depend=afterok:1,afterany:2,umask=027,x=NACCESSPOLICY:SINGLEJOB;qos=high");
  options.apply("resources", "mpi=auto");
  const JobSpec spec = options.finish("date");
  Job job;
  apply(spec.attributes, job);
  CHECK(spec.attributes.depend == "afterok:1,afterany:2");
  CHECK(spec.umask == 027);
  CHECK(job.resources == "nodes=1,naccesspolicy=singlejob,mpi=rms:lammpi,qos=high");
}

TEST_CASE("options that would lose the job or its output are refused") {
  const test::ScratchDirectory home;
  JobOptions options("job", {{"HOME", home.path}}, home.path);
  CHECK_FAILS(options.apply("name", "two\nlines"), "is not a name");
  CHECK_FAILS(options.apply("join", "both"), "-j \"both\"");
  CHECK_FAILS(options.apply("output", "elsewhere.example:out"), "names another host");
  CHECK_FAILS(options.apply("queue", "long@elsewhere.example"), "another server");
  CHECK_FAILS(options.apply("priority", "1024"), "from -1024 to 1023");
  CHECK_FAILS(options.apply("mail", "x"), "-m \"x\" is not supported");
  CHECK_FAILS(options.apply("checkpoint", "periodic"), "not supported");
  CHECK_FAILS(options.apply("attributes", "stagein=a@b:c"), "-W \"stagein\" is not supported");
  CHECK_FAILS(options.apply("attributes", "x=FLAGS:ADVRES"), "the flag \"ADVRES\" is not supported");
  CHECK_FAILS(options.apply("attributes", "group_list=no-such-group"), "you are not in the group");
  options.apply("error", "missing/err");
  CHECK_FAILS(options.finish("date"), "could not write its output");
  options.apply("join", "oe");
  options.apply("directory", "missing");
  CHECK_FAILS(options.finish("date"), "which is not a directory");
}

TEST_CASE("dependencies add up") {
  const test::ScratchDirectory home;
  JobOptions options("job", {{"HOME", home.path}}, home.path);
  for (const char* const list :
       {"depend=afterok:1", "depend=before:2,depend=afterok:3", "depend=", "depend=before:2"})
    options.apply("attributes", list);
  CHECK(options.finish("date").attributes.depend == "afterok:1,before:2,afterok:3");
}

TEST_CASE("a stray word hides no option from qsub") {
  const Usage usage{.options = attribute_options({})};
  const std::string text = "#PBS -j oe job.log -N a\n#PBS log -A b\n#PBS lines follow\n#pbs has -l\ndate\n";
  std::string seen;
  const auto note = [&](const std::string& option, const std::string& value) {
    seen += option + "=" + value + " ";
  };
  for_each_option(parse_job_script(text, "job"), {}, usage, note);
  CHECK(seen == "join=oe name=a account=b ");
  CHECK_FAILS(for_each_option(parse_job_script(text, "job", "#PBS", StrayWords::refuse), {}, usage, note),
              "\"job.log\" is not expected");
}

}  // namespace berth::cli
