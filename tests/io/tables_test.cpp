#include "io/text/tables/view_tables.hpp"
#include "io/text/text_file.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/scratch.hpp"

namespace recon::test {
namespace {

using namespace std::string_view_literals;
using ::testing::DoubleNear;

std::vector<double> angles_in(std::string_view text) {
  return io::read_angles_deg(Scratch().write("angles.csv", text));
}

TEST(TextFile, GivesTheSameTextInEachEncoding) {
  for (const std::string_view bytes :
       {"9° µ€"sv, "\uFEFF9° µ€"sv, "9\xB0 \xB5\x80"sv, "9° \xB5€"sv,
        "\xFF\xFE\x39\0\xB0\0 \0\xB5\0\xAC\x20"sv, "\xFE\xFF\0\x39\0\xB0\0 \0\xB5\x20\xAC"sv})
    EXPECT_EQ(io::read_text(Scratch().write("text", bytes)), "9° µ€");
  EXPECT_EQ(io::read_text(Scratch().write("text", "\xB5")), "µ");
  EXPECT_EQ(io::read_text(Scratch().write("text", "")), "");
  // The last letter would begin a longer character in UTF-8.
  EXPECT_EQ(io::utf8_name("St\xFC\x63k/pi\xE8\x63\xE9"), "Stück/piècé");
}

TEST(TextFile, FindsWhereUtf8Ends) {
  EXPECT_EQ(io::utf8_length(""), 0);
  EXPECT_EQ(io::utf8_length("9°🦷"), 7);
  EXPECT_EQ(io::utf8_length("9°\xB0 "), 3);
  EXPECT_EQ(io::utf8_length("9\xC3"), 1);
  EXPECT_EQ(io::utf8_length("\xED\xA0\x80"), 0);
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

TEST(AngleTable, FindsTheAngleAmongLabelledNumbers) {
  for (const std::string_view text : {
           "time,kind,number,position,monitor\nMon 10:00:01,View,0,angle: 0.0,dose: 50\n"
           "Mon 10:00:02,View,1,angle: 1.5,dose: 53\nMon 10:00:03,View,2,angle: -3.25,dose: 51\n"sv,
           "view: 7 angle: 0 gain: 3\nview: 8 angle: 1.5 gain: 9\nview: 9 angle: -3.25 gain: 4\n"sv,
           "gain=3 Angle=0\ngain=9 Angle=1.5\ngain=4 Angle=-3.25\n"sv,
           "gain = 3; angle = 0,0\ngain = 9; angle = 1,5\ngain = 4; angle = -3,25\n"sv,
           "angle=0, gain=3 kV=80\nangle=1.5, gain=9 kV=81\nangle=-3.25, gain=4 kV=79\n"sv,
           "view 1 angle 0 gain 3\nview 2 angle 1.5 gain 9\nview 3 angle -3.25 gain 4\n"sv,
           "Scan 12\nangle: 0,0\nangle: 1,5\nangle: -3,25\n3 views\n"sv,
           "0 deg 0.4 s\n1.5 deg 0.9 s\n-3.25 deg 1.3 s\n"sv,
           "1;0;12 ms\n2;1.5;14 ms\n3;-3.25;1 s\n"sv,
           "# gain angle\n3 0\n9 1.5\n4 -3.25\n"sv,
           "#;Temp (°C);Phi (°)\n1;20.1;0\n2;20.3;1.5\n3;20.2;-3.25\n"sv,
           "\"No\",\"Angle\n(deg)\",Remark\n1,0,\"two\n7,8\nlines\"\n2,1.5,5\" disc\n3,-3.25,\"see #2\"\n"sv,
       }) {
    SCOPED_TRACE(text);
    EXPECT_THAT(angles_in(text), ElementsAre(0, 1.5, -3.25));
  }
  EXPECT_THAT(error_of([] { angles_in("1,angle: 0.0,7.1\n2,angle: n/a,7.5\n3,angle: 3.0,7.2\n"); }),
              HasSubstr("line 2"));
  EXPECT_THAT(error_of([] { angles_in("view 1, angle: 0,0\nview 2, angle: 1,5\nview 3, angle: 3,0\n"); }),
              HasSubstr("decimal comma"));
  EXPECT_THAT(error_of([] { angles_in("Angle table\n0 0.0\n1 1.5\n2 3.0\n"); }), HasSubstr("2 columns"));
  EXPECT_THAT(error_of([] { angles_in("a,\"b\nc\"\n1,0.5\n2,x\n3,1.5\n"); }), HasSubstr("line 4"));
}

TEST(AngleTable, ConvertsTheUnitThatItStates) {
  for (
      const std::string_view text : {
          "Angle (gon)\n0\n100\n50\n"sv,
          "Nr;Winkel [Gon]\n1;0\n2;100\n3;50\n"sv,
          "Nr;Winkel in Grad\n1;0\n2;90\n3;45\n"sv,
          "index,angle_mdeg\n0,0\n1,90000\n2,45000\n"sv,
          "Angle in milli-degrees\n0\n90000\n45000\n"sv,
          "n,Angle [1/100 °]\n0,0\n1,9000\n2,4500\n"sv,
          "n;Angle (0.001 deg)\n0;0\n1;90000\n2;45000\n"sv,
          "Index AngleRad\n0 0\n1 1.5707963\n2 0.7853982\n"sv,
          "Index Angle (mrad)\n0 0\n1 1570.7963\n2 785.3982\n"sv,
          "Nr;Angle;Time\n-;rad;s\n1;0;0.4\n2;1.5707963;0.9\n3;0.7853982;1.1\n"sv,
          "# angles in radians\n# step: 0.9 deg\n0\n1.5707963\n0.7853982\n"sv,
          "Angle (gon),time\n-,s\n0,0.4\n100,0.9\n50,1.1\n"sv,
          "Angle\uFF08gon\uFF09\n\uFF10\n100\n50\n"sv,
          "0 gon\n100 gon\n50 gon\n"sv,
          "1;0;gon\n2;100;gon\n3;50;gon\n"sv,
          "angle [turns]\n0\n0.25\n0.125\n"sv,
          "angle (arcmin)\n0\n5400\n2700\n"sv,
          "Radiographs, rotation: 1 turn\nAngle tolerance (mrad): 0.2\nNr;Angle;Wobble (mrad)\n1;0;3\n2;90;1\n3;45;2\n"sv,
      }) {
    SCOPED_TRACE(text);
    EXPECT_THAT(angles_in(text), ElementsAre(0, DoubleNear(90, 1e-5), DoubleNear(45, 1e-5)));
  }
  for (const std::string unit : {"grad", "steps", "deg*100"})
    EXPECT_THAT(error_of([&] { angles_in("angle [" + unit + "]\n0\n100\n50\n"); }),
                HasSubstr("cannot be told"));
}

TEST(AngleTable, GivesEachRowToTheViewThatItNames) {
  const std::vector<std::filesystem::path> images{"s/v_8.tif", "s/v_9.tif", "s/v_10.tif"};
  const auto angles = [&](std::string_view text) {
    return io::read_angles_deg(Scratch().write("a.csv", text), images);
  };
  for (const std::string_view text : {
           "file,angle\nv_10.tif,-3.25\nv_8.tif,0\nv_9.tif,1.5\n"sv,
           "-3.25;D:\\scan\\V_10.RAW\n0;D:\\scan\\V_8.RAW\n7;D:\\scan\\flat.RAW\n1.5;D:\\scan\\V_9.RAW\n"sv,
           "v_10 -3.25\nv_8 0\nv_9 1.5\n"sv,
           "old10.tif,-3.25\nold8.tif,0\nold9.tif,1.5\n"sv,
           "10 -3.25\n8 0\n9 1.5\n"sv,
           "angle,view\n-3.25,100\n0,20\n1.5,60\n"sv,
           "row,frame,angle\n1,10,-3.25\n2,8,0\n3,9,1.5\n"sv,
           "image 10: angle -3.25\nimage 8: angle 0\nimage 9: angle 1.5\n"sv,
           "23:59:59,0\n00:00:00,1.5\n00:00:01,-3.25\n"sv,
       }) {
    SCOPED_TRACE(text);
    EXPECT_THAT(angles(text), ElementsAre(0, 1.5, -3.25));
  }
  EXPECT_THAT(angles("0\n2\n1\n"), ElementsAre(0, 2, 1));
  EXPECT_THAT(angles("0;0\n1;2\n2;1\n"), ElementsAre(0, 2, 1));
  EXPECT_THAT(error_of([&] { angles("v_8.tif,0.0\nv_8.tif,1.5\nv_10.tif,3.0\n"); }),
              HasSubstr("2 rows for the image v_8"));
  EXPECT_THAT(error_of([&] { angles("v_8.tif,0.0\nv_9.tif,1.5\nv_11.tif,3.0\n"); }),
              HasSubstr("0 rows for the image v_10"));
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
  EXPECT_THAT(error_of([] { angles_in("file,angle,t\na1,n/a,0.1\na2,1.5,0.2\na3,3,0.4\n"); }),
              HasSubstr("line 2"));
  EXPECT_THAT(error_of([] { angles_in("angle\n"); }), HasSubstr("no numbers"));
  EXPECT_THAT(error_of([] { angles_in("\0\1\2"sv); }), HasSubstr("not text"));
}

TEST(ViewTables, HoldShiftsAsColumnsAndRowsUnlessTitledOtherwise) {
  const Scratch folder;
  const auto shifts = [&](std::string_view text) { return io::read_shifts_px(folder.write("s.csv", text)); };
  const std::vector<std::array<double, 2>> wanted{{0.5, -2}, {0.25, 3}};
  EXPECT_EQ(shifts("0.5 -2\n0.25 3\n"), wanted);
  EXPECT_EQ(shifts("dy;view;dx\n-2;0;0,5\n3;1;0,25\n"), wanted);
  EXPECT_EQ(shifts("10 0.25 3\n9 0.5 -2\n"), wanted);
  EXPECT_EQ(shifts("dy=-2 dx=0.5\ndy=3 dx=0.25\n"), wanted);
  EXPECT_THAT(error_of([&] { shifts("dx (mm);dy (mm)\n0.5;-2\n0.25;3\n"); }), HasSubstr("in pixels"));
  EXPECT_THAT(error_of([&] { shifts("view,dx\n10,0.5\n9,0.25\n"); }), HasSubstr("a shift is two numbers"));
  EXPECT_THAT(error_of([&] { shifts("nan 2.5\nnan 2\n"); }), HasSubstr("a shift is two numbers"));
}

TEST(ViewTables, HoldTwelveNumbersOrOneExposure) {
  const Scratch folder;
  const auto rows = io::read_view_numbers(
      folder.write("v.txt", "1 2 3 4 5 6 7 8 9 10 11 12 1e-3\n0 1 2 3 4 5 6 7 8 9 10 11 12\n"));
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
