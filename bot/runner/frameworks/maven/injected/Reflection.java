package flakewarden.shared;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;

/** Reaches Maven, Surefire and JUnit by name, so that one build of ours fits every version. */
public final class Reflection {
    private Reflection() {}

    /** Calls each of these methods on what the one before it gave. */
    @SuppressWarnings("unchecked")
    public static <T> T call(Object target, String... methods) {
        try {
            for (String name : methods) {
                Method method = target.getClass().getMethod(name);
                if (!Modifier.isPublic(method.getDeclaringClass().getModifiers())) method.setAccessible(true);
                target = method.invoke(target);
            }
            return (T) target;
        } catch (ReflectiveOperationException error) {
            throw new IllegalStateException(error);
        }
    }

    /** A field's value, or null in a version that lacks the field. */
    @SuppressWarnings("unchecked")
    public static <T> T get(Object target, String name) {
        try {
            Field field = field(target, name);
            return field == null ? null : (T) field.get(target);
        } catch (IllegalAccessException error) {
            throw new IllegalStateException(error);
        }
    }

    public static boolean has(Object target, String name, Class<?> type) {
        Field field = field(target, name);
        return field != null && field.getType() == type;
    }

    /** Sets a field, in a version that has it. */
    public static void set(Object target, String name, Object value) {
        try {
            Field field = field(target, name);
            if (field != null) field.set(target, value);
        } catch (IllegalAccessException error) {
            throw new IllegalStateException(error);
        }
    }

    private static Field field(Object target, String name) {
        for (Class<?> type = target.getClass(); type != null; type = type.getSuperclass()) {
            for (Field field : type.getDeclaredFields()) {
                if (field.getName().equals(name)) {
                    field.setAccessible(true);
                    return field;
                }
            }
        }
        return null;
    }
}
