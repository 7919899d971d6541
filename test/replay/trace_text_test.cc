#include "replay/trace_text.h"

#include <gmock/gmock.h>

namespace ballast::replay {
namespace {

// Each interval as its start and its load, or else the error.
std::string Read(std::string_view text, const CsvOptions& options = {}) {
  const Result<Trace> trace = ParseTrace(text, options);
  if (!trace) return trace.error().message;
  std::string read;
  for (const Interval& each : *trace) {
    read += FormatTimestamp(each.start) + '=' +
            (each.load ? testing::PrintToString(*each.load) : "gap") + ' ';
  }
  return read;
}

std::string RangeReply(const std::string& result) {
  return R"({"status":"success","data":{"resultType":"matrix","result":[)" + result + "]}}";
}

TEST(TraceTextTest, ReadsEveryFormAlike) {
  const std::string texts[] = {
      "timestamp,value\n2025-03-14T09:00:00Z,1200.5\n2025-03-14T09:01:00Z,7\n",
      "2025-03-14T10:00:00+01:00,1200.5\n2025-03-14T09:01:00.000Z,7",
      "\xEF\xBB\xBF\"Time\",\"rps\"\r\n2025-03-14 09:00:00,1200.5\r\n2025-03-14 09:01:00,7\r\n",
      "sep=,\nTime,sum(rate(x[1m]))\n1741942800000,1200.5\n1741942860000,7\n",
      "Time,Value\n1741942860,7\n1741942800,1.2005e3\n1741942800,1200.5\n",
      "Load of the shop\n\nZeit;Last\n14.03.2025 09:00;1.200,5\n;\n14.03.2025 09:01;7\n",
      "when\tload\r3/14/25 9:00 AM\t\"1,200.5\"\r3/14/25 9:01 AM\t7\r",
      "# exported\nload,time\n1.2005K req/s,2025-03-14 09:00\n7 req/s,2025-03-14 09:01\n",
      ",time,host,load\n0,2025-03-14 09:00,a,1200.5\n1,2025-03-14 09:01,a,7\n",
      RangeReply(R"({"metric":{},"values":[[1741942800,"1200.5"],[1741942860.000,"7"]]})"),
  };
  for (const std::string& text : texts) {
    EXPECT_EQ(Read(text), "2025-03-14T09:00:00Z=1200.5 2025-03-14T09:01:00Z=7 ") << text;
  }
}

TEST(TraceTextTest, OptionsSettleWhatAFileLeavesOpen) {
  EXPECT_EQ(Read("t;a;b\n01/02/2025 10:00;1;1.200\n01/02/2025 10:01;2;1.300\n",
                 {"b", "%d/%m/%Y %H:%M", ",", "Europe/Berlin"}),
            "2025-02-01T09:00:00Z=1200 2025-02-01T09:01:00Z=1300 ");
}

TEST(TraceTextTest, AGapIsNeverZero) {
  const std::string want =
      "2025-03-14T09:00:00Z=1 2025-03-14T09:01:00Z=2 2025-03-14T09:02:00Z=gap "
      "2025-03-14T09:04:00Z=0 2025-03-14T09:05:00Z=5 ";
  EXPECT_EQ(Read("1741942800,1\n1741942860,2\n1741943040,0\n1741943100,5\n"), want);
  EXPECT_EQ(Read("t,v\n1741942800,1\n1741942860,2\n1741942920,\n1741942980,null\n1741943040,0\n"
                 "1741943100,5\n"),
            want);
  EXPECT_EQ(Read(RangeReply(R"({"values":[[1741942800,"1"],[1741942860,"2"],[1741942920,"NaN"],
                                          [1741943040,"0"],[1741943100,"5"]]})")),
            want);
}

TEST(TraceTextTest, SaysWhatIsWrongAndWhere) {
  const std::pair<std::string, const char*> cases[] = {
      {"", "it is empty"},
      {std::string("t\0,\0v\0", 6), "not UTF-8"},
      {"t,v\n1741942800,1\n", "at least two"},
      {"t,v\n1741942800,1\n\n1741942860,many\n", "line 4: \"many\" is not a number"},
      {"t,v\n1741942800,1\nsoon,2\n", "line 3: \"soon\" is not a time"},
      {"t,v\nsoon,2\n1741942800,1\n1741942860,1\n", "line 2: \"soon\" is not a time"},
      {"t,v\n1741942800,1\n1741942860,-2\n", "line 3: the load -2"},
      {"t,v\n1741942800,1\n1741942860,inf\n", "line 3: the load inf"},
      {"t,v\n1741942800,1\n1741942860,1,5\n", "line 3: it has 3 cells"},
      {"t,v\n1741942800,1\n1741942800,2\n", "line 3: line 2 has another load"},
      {"t,v\n1741942800,1\n1941942800,2\n", "line 3: it is more than the limit"},
      {"t,v\n1741942800,1 ms\n1741942860,2 s\n", "line 3: \"2 s\""},
      {"t,a,b\n1741942800,1,2\n1741942860,1,2\n", "--trace-column with one of 2 (\"a\"), 3"},
      {"t,v\n01/02/2025 10:00,1\n01/02/2025 10:01,1\n", "day or the month first"},
      {"t;v\n1741942800;1,200\n1741942860;1,300\n", "--trace-decimal-mark"},
      {"{\n\"data\": oops", "line 2: invalid JSON"},
      {R"({"data": 1})", "lacks data.result"},
      {R"({"status":"error","error":"parse error"})", "from Prometheus: \"parse error\""},
      {R"({"data":{"resultType":"vector"}})", "query_range"},
      {RangeReply("{},{}"), "2 series"},
      {RangeReply(R"({"values":[[1741942800,"1"],[1741942860,"x"]]})"), "point 2"},
  };
  for (const auto& [text, message] : cases) {
    EXPECT_THAT(Read(text), testing::HasSubstr(message)) << text;
  }
}

}  // namespace
}  // namespace ballast::replay
