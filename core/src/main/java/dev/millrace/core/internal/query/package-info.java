/** Users' queries as every port sees them: prepared, described, and executed into typed rows. */
@NullMarked
package dev.millrace.core.internal.query;

import org.jspecify.annotations.NullMarked;
