#include "io/text/view_tables.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/scratch.hpp"

namespace recon::test {
namespace {

using namespace std::string_view_literals;

std::vector<double> angles_in(std::string_view text) {
  return io::read_angles_deg(Scratch().write("angles.csv", text));
}

TEST(AngleTable, ReadsAsPeopleSaveIt) {
  for (const std::string_view text : {
           "0\n1.5\n-3.25\n"sv,
           "0\r1.5\r-3.25"sv,
           "\xEF\xBB\xBF"
           "0\r\n1,5\r\n-3,25\r\n\r\n"sv,
           "\xFF\xFE"
           "0\0\n\0"
           "1\0.\0"
           "5\0\n\0-\0"
           "3\0.\0"
           "2\0"
           "5\0"sv,
           "Scan 12\r\n\r\nNr;Winkel (\xB0)\r\n1;0,00\r\n2;1,50\r\n3;-3,25\r\n;\r\n"sv,
           "index,angle\n0,0\n1,1.5\n2,-3.25\n"sv,
           "0,0\n1,1.5\n2,-3.25\n"sv,
           "\"Nr\",\"Angle\"\n\"1\",\"0\"\n\"2\",\"1,5\"\n\"3\",\"-3,25\"\n"sv,
           "Proj\tAngle(deg)\n1:\t000.000\n2:\t001.500\n3:\t-003.250\n"sv,
           "1: 0\n2: +1.5e0\n3: \u22123.25\n"sv,
           "# made by hand\n  0   0.0\n  1   1.5  # checked\n\n  2  -3.25\nEnd\n"sv,
           "Projection\tAngle(deg)\tTime(s)\n1\t0\t0.4\n2\t1.5\t0.9\n3\t-3.25\t1.3\n"sv,
           "file,kV,theta\na 1.tif,80,0\na 2.tif,80,1.5\na 3.tif,80,-3.25\n"sv,
           "0°\n1.5°\n-3.25°\n"sv,
           "0, 1.5, -3.25\n"sv,
       }) {
    SCOPED_TRACE(text);
    EXPECT_THAT(angles_in(text), ElementsAre(0, 1.5, -3.25));
  }
}

TEST(AngleTable, TellsADecimalCommaFromAnIndex) {
  EXPECT_THAT(error_of([] { angles_in("Winkel, Grad\n0,0\n1,5\n3,0\n"); }), HasSubstr("decimal comma"));
  EXPECT_THAT(angles_in("0,0\n1,5\n3,0\n"), ElementsAre(0, 1.5, 3));
  EXPECT_THAT(angles_in("0,0\n1,0\n2,0\n"), ElementsAre(0, 1, 2));
  EXPECT_THAT(angles_in("0,01\n1,02\n2,03\n"), ElementsAre(0.01, 1.02, 2.03));
  EXPECT_THAT(angles_in("1,0\n2,6\n3,12\n"), ElementsAre(0, 6, 12));
  EXPECT_THAT(angles_in("1;0\n2;1\n3;2\n"), ElementsAre(0, 1, 2));
  EXPECT_THAT(error_of([] { angles_in("0,7\n1,2\n2,9\n"); }), HasSubstr("decimal comma"));
}

TEST(AngleTable, NamesWhatItCannotRead) {
  EXPECT_THAT(error_of([] { angles_in("nr,angle\n1,#N/A\n2,1.5\n3,3.0\n"); }), HasSubstr("line 2"));
  EXPECT_THAT(error_of([] { angles_in("nr,angle\n1,0.0\n2,1.5\n3,\n"); }), HasSubstr("line 4"));
  EXPECT_THAT(error_of([] { angles_in("index,angle\n1,\n2,\n3,\n"); }), HasSubstr("missing or empty"));
  EXPECT_THAT(error_of([] { angles_in("index\n1\n2\n3\n"); }), HasSubstr("angle column is missing"));
  EXPECT_THAT(error_of([] { angles_in("0\n1.5\n3.O\n4.5\n"); }),
              AllOf(HasSubstr("angles.csv, line 3"), HasSubstr("3.O")));
  EXPECT_THAT(error_of([] { angles_in("0\nnan\n3\n"); }), HasSubstr("line 2"));
  EXPECT_THAT(error_of([] { angles_in("1 0.1 5\n2 0.7 9\n"); }), HasSubstr("2 columns"));
  EXPECT_THAT(error_of([] { angles_in("angle\n"); }), HasSubstr("no numbers"));
  EXPECT_THAT(error_of([] { angles_in("\0\1\2"sv); }), HasSubstr("not text"));
}

TEST(ViewTables, HoldShiftsAsColumnsAndRowsUnlessTitledOtherwise) {
  const Scratch folder;
  const auto shifts = [&](std::string_view text) { return io::read_shifts_px(folder.write("s.csv", text)); };
  const std::vector<std::array<double, 2>> wanted{{0.5, -2}, {0.25, 3}};
  EXPECT_EQ(shifts("0.5 -2\n0.25 3\n"), wanted);
  EXPECT_EQ(shifts("dy;view;dx\n-2;0;0,5\n3;1;0,25\n"), wanted);
  EXPECT_THAT(error_of([&] { shifts("nan 2.5\nnan 2\n"); }), HasSubstr("a shift is two numbers"));
}

TEST(ViewTables, HoldTwelveNumbersOrOneExposure) {
  const Scratch folder;
  const auto rows = io::read_view_numbers(
      folder.write("v.txt", "0 1 2 3 4 5 6 7 8 9 10 11 12\n1 2 3 4 5 6 7 8 9 10 11 12 1e-3\n"));
  ASSERT_EQ(rows.size(), 2);
  EXPECT_EQ(rows[0][0], 1);
  EXPECT_EQ(rows[1][11], 0.001);
  EXPECT_THAT(error_of([&] { io::read_view_numbers(folder.write("v.txt", "1 2 3 4\n")); }),
              HasSubstr("4 numbers a line"));
  EXPECT_THAT(io::read_exposures(folder.write("e.txt", "mAs\n1\n0,98\n")), ElementsAre(1, 0.98));
  EXPECT_THAT(error_of([&] { io::read_exposures(folder.write("e.txt", "1\n0\n")); }), HasSubstr("view 1"));
}

}  // namespace
}  // namespace recon::test
