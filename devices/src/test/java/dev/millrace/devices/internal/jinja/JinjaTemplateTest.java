package dev.millrace.devices.internal.jinja;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.core.internal.payload.PayloadJson;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvFileSource;

class JinjaTemplateTest {
    private static final String PAYLOAD = """
            {"t": 21.456, "n": 7, "quoted": "3.50", "on": true, "gone": null, "state": "Heat", "list": [10, 20, 30],
             "odd key": {"x": 1}, "csv": "a,b,c", "hex": "0x1F", "big": 18446744073709551615,
             "at": "2024-05-06T07:08:09.25+02:00", "epoch": 1714979289,
             "probes": [{"id": "a", "t": 4.5}, {"id": "b", "t": -2}]}""";

    private static String render(String source) {
        return Python.text(JinjaTemplate.compile(source)
                .render(new Scope(() -> "12.5", () -> PayloadJson.parse(PAYLOAD.getBytes(UTF_8)), 1772442900123L)));
    }

    @ParameterizedTest
    @CsvFileSource(resources = "rendered.txt", delimiterString = " => ", quoteCharacter = '`')
    void printsWhatHomeAssistantWould(String source, String expected) {
        assertThat(render(source)).isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvFileSource(resources = "refused.txt", delimiterString = " => ", quoteCharacter = '`')
    void saysWhyItCannot(String source, String reason) {
        assertThatThrownBy(() -> render(source))
                .isInstanceOf(TemplateException.class)
                .hasMessageContaining(reason);
    }

    @Test
    void sizeDepthAndGrowthAreBounded() {
        List<List<String>> cases = List.of(
                List.of("x".repeat(5000), "longer than 4096 characters"),
                List.of("{{ 1" + "+1".repeat(300) + " }}", "more than 500"),
                List.of("{{ " + "(".repeat(40) + "1" + ")".repeat(40) + " }}", "nested more than 32"),
                List.of("{% if 1 %}".repeat(40) + "{% endif %}".repeat(40), "nested more than 32"),
                List.of("{% set a = 'xx' %}" + "{% set a = a ~ a %}".repeat(40), "longer than 4096"),
                List.of("{% set a = [1] %}" + "{% set a = [a, a] %}".repeat(30), "more than 16384 values"),
                List.of("{% set a = [1] %}" + "{% set a = a + a %}".repeat(30), "more than 16384 values"),
                List.of("{% set a = '" + "x".repeat(3000) + "' %}{{ a | join(a) }}", "longer than 4096"),
                List.of("{% set a = '" + "x".repeat(3000) + "' %}{{ a | map('replace', 'x', a) }}", "more than 16384"),
                List.of("{% set a = '" + "x".repeat(3000) + "' %}{{ a | select('in', a | list) }}", "comparisons"),
                List.of("{{ [[1]] | tojson(indent=999999999) }}", "longer than 4096"),
                List.of("{% set a = '" + "x".repeat(3000) + "' %}{{ a | replace('', a) }}", "longer than 4096"));
        cases.forEach(bad -> saysWhyItCannot(bad.get(0), bad.get(1)));
    }

    @Test
    void anySoupOfTokensRendersOrIsRefused() {
        String[] words =
                ("value value_json .t .list .state .gone .big [ ] ( ) { } , : | - + * / // % ** ~ == < in not is if else"
                                + " and 0 -1 2.5 1e308 9223372036854775807 '' 'a' none true |round( |int( |truncate( |replace( .split( .get( |abs"
                                + " .at .probes |to_json |tojson( |from_json |length |sort |max |sum |join( |map( |select( |format( '%d' '%Y%'"
                                + " now() timedelta( |as_datetime |strptime( |timestamp_custom( .strftime( .replace( [: [::")
                        .split(" ", -1);
        Random random = new Random(1);
        int rendered = 0;
        for (int i = 0; i < 50_000; i++) {
            StringBuilder source = new StringBuilder(random.nextBoolean() ? "{{ value_json" : "{{ 3");
            random.ints(1 + random.nextInt(4), 0, words.length)
                    .forEach(word -> source.append(' ').append(words[word]));
            try {
                render(source + (random.nextBoolean() ? ") }}" : " }}"));
                rendered++;
            } catch (TemplateException refused) {
                assertThat(refused).hasNoCause();
            }
        }
        assertThat(rendered).isGreaterThan(500);
    }
}
