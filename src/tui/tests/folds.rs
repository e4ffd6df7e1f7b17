use super::Driver;

fn template_error() -> String {
    let mut log = String::from(
        "\
In file included from /usr/include/c++/12/bits/stl_algobase.h:71,
                 from /usr/include/c++/12/algorithm:60,
                 from src/cart.cpp:1:
/usr/include/c++/12/bits/predefined_ops.h: In instantiation of 'bool _Iter_less_iter::operator()(It, It) const':
/usr/include/c++/12/bits/stl_algo.h:1809:14:   required from 'void std::__insertion_sort(It, It)'
/usr/include/c++/12/bits/stl_algo.h:1849:25:   required from 'void std::__final_insertion_sort(It, It)'
/usr/include/c++/12/bits/stl_algo.h:4820:18:   required from 'void std::sort(It, It)'
src/cart.cpp:14:12:   required from here
/usr/include/c++/12/bits/predefined_ops.h:45:23: error: no match for 'operator<' (operand types are 'Item' and 'Item')
   45 |       { return *__it1 < *__it2; }
      |                ~~~~~~~^~~~~~~~
",
    );
    for line in 1200..1214 {
        log += &format!(
            "\
/usr/include/c++/12/bits/stl_iterator.h:{line}:5: note: candidate: 'template<class L> bool operator<(const It<L>&, const It<L>&)'
 {line} |     operator<(const __normal_iterator<_IteratorL, _Container>& __lhs,
      |     ^~~~~~~~
/usr/include/c++/12/bits/stl_iterator.h:{line}:5: note:   template argument deduction/substitution failed:
"
        );
    }
    log + "make: *** [Makefile:2: cart.o] Error 1\n"
}

fn sanitizer_report() -> String {
    let mut log = String::from(
        "\
==71==ERROR: AddressSanitizer: heap-buffer-overflow on address 0x602000000020 at pc 0x5581 bp 0x7ffc sp 0x7ffc
READ of size 4 at 0x602000000020 thread T0
    #0 0x7f01 in __interceptor_memcpy ../../../../src/libsanitizer/sanitizer_common/sanitizer_common_interceptors.inc:827
    #1 0x5581 in total src/cart.c:14
    #2 0x5582 in main src/main.c:8
    #3 0x7f02 in __libc_start_main ../csu/libc-start.c:360

SUMMARY: AddressSanitizer: heap-buffer-overflow src/cart.c:14 in total
Shadow bytes around the buggy address:
",
    );
    for row in 0..10 {
        log += &format!("  0x0c047fff80{row}0: fa fa fa fa fa fa fa fa fa fa fa fa fa fa fa fa\n");
    }
    log + "\
Shadow byte legend (one shadow byte represents 8 application bytes):
  Addressable:           00
  Heap left redzone:       fa
==71==ABORTING
"
}

#[test]
fn a_template_error_s_first_screen_has_the_error_and_the_user_s_line_and_no_candidate() {
    let mut driver = Driver::on(&template_error());
    driver
        .shows("cart.cpp:14")
        .shows("14 candidates")
        .lacks("candidate:")
        .lacks("In file included");
    insta::assert_snapshot!("template_80x24", driver.text());
    driver.click("14 candidates").shows("candidate:");
}

#[test]
fn a_sanitizer_s_first_screen_names_the_user_s_function_and_no_shadow_byte() {
    let mut driver = Driver::on(&sanitizer_report());
    driver
        .shows("4 lines of stack · total at cart.c:14")
        .lacks("fa fa")
        .lacks("0x7f01");
    insta::assert_snapshot!("sanitizer_80x24", driver.text());
    driver.keys("/left redzone\r").shows("Heap left redzone:");
}
